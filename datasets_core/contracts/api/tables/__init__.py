"""Contracts of related tables: one ordinary contract for each table, and the `Schema` that joins them."""
