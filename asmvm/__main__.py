"""`python -m asmvm` is the `asmvm` command."""

from asmvm.cli import main

if __name__ == "__main__":
    main()
