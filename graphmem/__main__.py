"""`python -m graphmem`, which is the `graphmem` command."""

from graphmem.cli import main

if __name__ == "__main__":
    main()
