"""Each module's `router` is mounted under /v1, where every route needs a key."""
