"""Follows undefined data, and whose data each byte holds."""
