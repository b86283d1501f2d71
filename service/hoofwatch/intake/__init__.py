"""Brings passes from cameras, folders and uploads into the record."""
