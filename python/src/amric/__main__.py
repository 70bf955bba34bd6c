"""The `amric` command, which is also `python -m amric`."""

import signal
import sys

from amric import _native


def main() -> None:
    # The command handles Ctrl-C as it does when it is a program of its own.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.exit(_native.command(["amric", *sys.argv[1:]]))


if __name__ == "__main__":
    main()
