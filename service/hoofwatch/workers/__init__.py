"""Joins the parts of the product, and supervises them."""
