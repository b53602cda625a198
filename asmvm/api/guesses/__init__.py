"""Makes up the scalars and the lengths that a program marks with `guess` and the caller leaves out."""
