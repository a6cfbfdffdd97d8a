"""Offline augmentation."""
