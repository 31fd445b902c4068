"""One file at a time: its values, and the dialect in which to write other values back."""
