"""The stages from a file of pairs to a scored run. Each is a function of the frozen settings in `settings.py`."""
