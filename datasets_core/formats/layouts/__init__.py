"""Dataset folders: how files make samples, by path templates and by the links between files."""
