"""Reads and writes the numbers, durations, clock times and dates of a sentence."""
