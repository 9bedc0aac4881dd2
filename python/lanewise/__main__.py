"""`python -m lanewise` is the `lanewise` command, which an installed package carries."""

from lanewise_command import main

if __name__ == "__main__":
    main()
