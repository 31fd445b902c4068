"""Contracts of files: their layout and their splits, beside the profile of their rows."""
