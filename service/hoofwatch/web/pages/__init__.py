"""Each module has the `router` of one part of the dashboard."""
