"""The kind of a field in a list of records."""
