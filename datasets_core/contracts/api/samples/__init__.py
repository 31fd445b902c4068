"""Covering samples of real rows: real mode's subsets, and the samples that are stored beside a contract."""
