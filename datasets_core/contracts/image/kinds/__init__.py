"""The kinds of images. The registry finds each module here."""
