"""Compiles C++ kernels with clang against headers of its own, and translates them to assembly."""
