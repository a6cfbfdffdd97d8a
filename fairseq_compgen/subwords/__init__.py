"""Spans live in words. This turns words into the pieces that a model reads, and back."""
