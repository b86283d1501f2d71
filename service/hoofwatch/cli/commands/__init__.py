"""Each module's `app` holds commands of `hoofwatch`."""
