"""The pipeline: a tree of nodes, the methods that grow it, and the iterators that read it."""
