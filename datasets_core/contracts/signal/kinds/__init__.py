"""The kinds of signals. The registry finds each module here."""
