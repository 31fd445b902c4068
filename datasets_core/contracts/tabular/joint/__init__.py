"""How the single values of one row depend on each other."""
