"""The tile instructions, `T...`."""
