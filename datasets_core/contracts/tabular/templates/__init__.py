"""Templates of strings such as `12 kg`: a small grammar of literals and slots, and how it is learnt from examples."""
