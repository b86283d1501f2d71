"""Lameness detection and cow identification from a camera on the parlour's exit lane."""
