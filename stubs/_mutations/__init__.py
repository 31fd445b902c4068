"""Mutations: data that is well-formed but spoilt, on which a test of learning must fail."""
