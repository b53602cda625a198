"""Reads `.pto`, the text that tile compilers emit, and translates it to assembly."""
