"""Kernels to learn from, and the include files that any program may use."""
