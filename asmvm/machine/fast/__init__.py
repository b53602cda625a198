"""Shortcuts through loops. They change no bit and no diagnostic, and can be switched off."""
