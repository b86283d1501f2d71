"""The dashboard. Its pages only read; their forms act through the public API."""
