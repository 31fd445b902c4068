"""The rules within and between lists of records."""
