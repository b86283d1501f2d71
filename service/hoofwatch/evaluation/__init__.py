"""Reproduces the figures in the docs."""
