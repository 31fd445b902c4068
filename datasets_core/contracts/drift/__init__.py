"""Checks of data against a contract, and comparisons of two contracts."""
