"""Signals: audio, a sensor's readings, outlines."""
