"""`python -m medgraft`, which is how `accelerate launch` starts the command."""

from medgraft.cli import main

if __name__ == "__main__":
    main()
