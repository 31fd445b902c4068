"""The rules of tables. The registry finds each module here."""
