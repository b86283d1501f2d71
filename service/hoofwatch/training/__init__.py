"""Builds the models."""
