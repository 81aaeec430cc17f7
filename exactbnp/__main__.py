"""The process around the command line: signals, the standard streams, and failures that nobody foresaw."""

import io
import os
import signal
import sys
from contextlib import suppress

from exactbnp.progress import interrupt_at_once

# As for grep and diff, 0 and 1 are answers and 2 is any kind of trouble.
TROUBLE = 2
INTERRUPTED = 130


def _explained(error: BaseException) -> str:
    if isinstance(error, OSError):
        return str(error)
    if isinstance(error, MemoryError):
        return "out of memory; ask for smaller sizes or fewer digits"
    # Some libraries explain over a whole page, with the cause last.
    lines = str(error).strip().splitlines() or [""]
    cause = f"{type(error).__name__}: {lines[-1][:300]}".removesuffix(": ")
    if isinstance(error, ImportError):
        return f"a library does not load ({cause}); reinstall exactbnp"
    return f"unexpected failure ({cause}); nothing was decided. Set EXACTBNP_TRACEBACK=1 for the details of a report"


def _report(error: BaseException) -> None:
    if os.environ.get("EXACTBNP_TRACEBACK"):
        import traceback

        traceback.print_exception(error)
    print(f"exactbnp: error: {_explained(error)}", file=sys.stderr, flush=True)


def _run() -> int:
    if sys.stderr is None:  # print would send the messages to standard output
        sys.stderr = io.StringIO()
    if sys.stdout is None:
        raise OSError("standard output is closed")
    if isinstance(sys.stdout, io.TextIOWrapper):  # standard error does this already
        sys.stdout.reconfigure(errors="backslashreplace")
    # Only now, so that Ctrl-C is clean while it loads.
    from exactbnp.cli.app import run

    status = run(sys.argv[1:])
    sys.stdout.flush()
    return status


def main() -> None:
    interrupt_at_once()
    if hasattr(signal, "SIGPIPE"):
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    try:
        status = _run()
    except KeyboardInterrupt:
        status = INTERRUPTED
    # Left to Python any exception ends with status 1, which means "refuted". A panic in Rust is no Exception.
    except BaseException as error:
        with suppress(BaseException):
            _report(error)
        os._exit(TROUBLE)  # sys.exit would try to flush again, and wait for threads
    sys.exit(status)


if __name__ == "__main__":
    main()
