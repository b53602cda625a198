"""From text to statements and operand trees."""
