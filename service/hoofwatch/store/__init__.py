"""The database and the media folder."""
