"""Histograms, mixtures and statistical tests. Nothing here knows of columns or contracts."""
