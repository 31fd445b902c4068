"""Contracts: what a dataset is like, in a small file. docs/contracts.md describes the format."""
