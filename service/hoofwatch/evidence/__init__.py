"""Image maps that say where a cow is."""
