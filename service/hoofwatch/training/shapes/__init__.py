"""Learns the shape model from masks of cows."""
