"""The frameworks' own dataset objects, in both directions."""
