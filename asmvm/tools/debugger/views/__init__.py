"""What a core sees, as lines of spans that can be read without colour."""
