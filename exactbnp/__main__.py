"""The process around the command line: signals, and standard output that cannot be written."""

import os
import signal
import sys

from exactbnp.progress import interrupt_at_once


def main() -> None:
    interrupt_at_once()
    if hasattr(signal, "SIGPIPE"):
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    # Only now, so that Ctrl-C is clean while it loads.
    from exactbnp.cli.app import BAD_INPUT, run

    try:
        if sys.stdout is None:
            raise OSError("standard output is closed")
        status = run(sys.argv[1:])
        sys.stdout.flush()
    except OSError as error:
        print(f"exactbnp: error: {error}", file=sys.stderr, flush=True)
        os._exit(BAD_INPUT)  # sys.exit would try to flush again
    sys.exit(status)


if __name__ == "__main__":
    main()
