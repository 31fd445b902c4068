"""The kinds of tables. The registry finds each module here."""
