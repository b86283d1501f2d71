"""The outbox's senders."""
