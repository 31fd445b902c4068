"""The kinds of text. The registry finds each module here."""
