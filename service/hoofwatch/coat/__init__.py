"""Coat descriptors."""
