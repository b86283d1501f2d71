"""Background jobs. Each module has a `ROLE` and a `run(service)` that returns on `service.stopping`.

All of them are imported at start-up, so they import heavy libraries inside `run`.
"""
