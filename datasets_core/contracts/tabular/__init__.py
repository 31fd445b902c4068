"""Numbers, categories, times and keys, and the joint model of a row's single values."""
