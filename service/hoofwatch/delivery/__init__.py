"""Sends events to the farm's programs, phones and inboxes."""
