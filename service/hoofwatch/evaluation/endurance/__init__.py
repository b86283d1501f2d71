"""Trials of a real `serve` process under faults and load, on simulated cows."""
