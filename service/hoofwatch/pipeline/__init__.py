"""From frames to finished passes, in a camera's own process."""
