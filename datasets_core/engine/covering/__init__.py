"""Choosing real rows so that they hold a dataset's corner cases, and are a fair draw otherwise."""
