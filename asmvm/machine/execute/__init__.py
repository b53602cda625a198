"""Carries out plans, with a module for each kind."""
