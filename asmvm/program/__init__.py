"""An assembled program: its sites, their arguments, and how they are bound to plans."""
