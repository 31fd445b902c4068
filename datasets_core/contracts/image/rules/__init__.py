"""The rules among images. The registry finds each module here."""
