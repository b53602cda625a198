"""The vocabulary that the assembler, the machine and the plugins share."""
