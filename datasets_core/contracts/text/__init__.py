"""Free text and token ids."""
