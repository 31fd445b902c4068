"""Datasets by name: what each one is, where its files are, and how to get them."""
