"""Writes the flags and barriers that a program lacks into its text."""
