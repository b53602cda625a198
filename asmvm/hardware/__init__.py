"""The state of the chip: cores, their pipes and memories, and what each pipe knows to be complete."""
