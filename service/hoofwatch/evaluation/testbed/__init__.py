"""Real processes and servers on loopback, for benchmarks and tests to run the service against."""
