"""Starts the `lanewise` command. It is apart from the package, which it has no need to import."""

import os
import signal
import sys


def main() -> None:
    packages = os.path.dirname(os.path.dirname(__file__))
    # Python ignores these, and the command would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(os.path.join(packages, "lanewise", "bin", "lanewise"), ["lanewise", *sys.argv[1:]])
