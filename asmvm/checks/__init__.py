"""What the machine remembers about accesses, and the faults that it finds in them."""
