"""From C++ source to the optimised IR of one entry."""
