"""The `hoofwatch` command."""
