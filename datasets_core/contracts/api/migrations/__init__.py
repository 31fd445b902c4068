"""Contracts of earlier versions. Each step turns the plain data of one version into that of the next."""
