"""Outlines and their models: arrays in, arrays out."""
