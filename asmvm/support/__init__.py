"""Markers for snapshots, caches, and the tuning of the garbage collector."""
