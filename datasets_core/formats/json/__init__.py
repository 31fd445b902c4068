"""One JSON document that holds rows."""
