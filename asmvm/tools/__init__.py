"""Tools that drive the machine, and return data."""
