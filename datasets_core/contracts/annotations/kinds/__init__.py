"""The kinds of boxes and masks. The registry finds each module here."""
