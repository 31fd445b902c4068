"""What a contract may store: entities, names and text, and the audit of a twin."""
