"""Diagnostics are data; one module renders them and one explains their codes."""
