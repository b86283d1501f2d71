"""Backups, purging, and checks of the installation."""
