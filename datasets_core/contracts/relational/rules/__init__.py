"""Rules across rows: keys of several columns, and the clock of a panel."""
