"""Exact match and results."""
