"""What all modalities build on: `Kind`, `Rule`, `RowModel`, `Field`, `Table` and `Finding`."""
