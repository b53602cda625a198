"""Matrix products, and the fractal layouts and copies of the cube unit."""
