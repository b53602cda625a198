"""A debugger that also runs backwards, on the same machine that `run` drives."""
