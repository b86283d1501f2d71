"""Cameras, video files and tag readers."""
