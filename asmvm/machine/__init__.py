"""Runs a `Program`: blocks of cores, their pipes and their memories."""
