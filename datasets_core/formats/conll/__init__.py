"""CoNLL files: a token on each line, and an empty line after each sentence."""
