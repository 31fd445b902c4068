"""Images in folders, which may be named for their classes and splits."""
