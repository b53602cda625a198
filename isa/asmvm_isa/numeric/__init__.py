"""Arithmetic on numpy arrays as the chips do it, shared by every family of instructions."""
