"""Instructions that choose, order or number elements by their positions."""
