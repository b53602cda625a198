"""Estimates when each instruction would run, and draws the pipes on a timeline."""
