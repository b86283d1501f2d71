"""Rendered lanes and made-up herds, with known truth."""
