"""Background jobs. Each module has a `ROLE`, and a `run(service)` that ends with the service.

All of them are imported at start-up, so they import heavy libraries inside `run`.
"""
