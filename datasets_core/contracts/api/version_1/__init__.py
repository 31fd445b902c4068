"""Contracts of version 1."""
