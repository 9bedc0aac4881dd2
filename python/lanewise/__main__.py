"""The `lanewise` command, which an installed package carries."""

import os
import signal
import sys
from pathlib import Path


def main() -> None:
    command = Path(__file__).parent / "bin" / "lanewise"
    # Python ignores these, and the command would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(command, ["lanewise", *sys.argv[1:]])


if __name__ == "__main__":
    main()
