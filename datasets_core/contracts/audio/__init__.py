"""Audio: clips as samples beside a rate, or as the bytes of their files."""
