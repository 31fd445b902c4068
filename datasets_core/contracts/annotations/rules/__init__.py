"""The rules of boxes and masks. The registry finds each module here."""
