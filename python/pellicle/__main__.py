"""The `pellicle` command."""

import signal
import sys

from . import _native


def main() -> int:
    """Run the command line, and return its exit code."""
    # Python would only note a Ctrl-C, for when the command has ended.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.run_command(sys.argv)


if __name__ == "__main__":
    sys.exit(main())
