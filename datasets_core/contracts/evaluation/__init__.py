"""Scoring a twin, calibrating it, and auditing it."""
