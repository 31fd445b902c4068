"""Checks of data against a contract."""
