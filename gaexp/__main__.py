"""`python -m gaexp`, which is the same as the `gaexp` command."""

from gaexp.cli.main import main

if __name__ == "__main__":
    main()
