"""The running service, and the leases that share its work between hosts."""
