"""Finds conflicting accesses that nothing orders."""
