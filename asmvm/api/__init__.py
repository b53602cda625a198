"""The Python interface: kernels, their inputs and their data files."""
