"""The rules of series. The registry finds each module here."""
