"""Rows that belong to a parent: a patient's visits, or a user's ratings."""
