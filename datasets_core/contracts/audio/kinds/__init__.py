"""The kinds of audio. The registry finds each module here."""
