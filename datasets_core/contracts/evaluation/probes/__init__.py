"""Probes: functions that look at plain values, and propose facts for the audit of structure to try on a twin.

They know no kind and no rule, so that they can find what those have missed.
"""
