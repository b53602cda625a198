"""The vector instructions whose operands live in UB."""
