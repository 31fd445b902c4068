"""The fields of a record that follow from its sample, and so are no columns: names, ids, sizes and outlines."""
