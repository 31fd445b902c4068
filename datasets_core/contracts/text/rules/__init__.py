"""The rules of text. The registry finds each module here."""
