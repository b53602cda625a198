"""Reductions and broadcasts along rows or columns."""
