"""What only a real process shows: signals, pipes and terminals."""

import os
import signal
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest

pty = pytest.importorskip("pty")
EXACTBNP = str(Path(sys.executable).with_name("exactbnp"))
LONG = [EXACTBNP, "stirling", "12000", "6000", "--alpha", "0.123456789"]


def test_version():
    assert subprocess.check_output([EXACTBNP, "--version"], text=True) == f"exactbnp {version('exactbnp')}\n"


def test_shell_completion():
    asking = {"_EXACTBNP_COMPLETE": "complete_bash", "COMP_WORDS": "exactbnp disc", "COMP_CWORD": "1"}
    assert subprocess.check_output([EXACTBNP], env=os.environ | asking, text=True) == "discover\n"


def test_a_closed_pipe_is_quiet():
    with subprocess.Popen([EXACTBNP, "stirling", "600"], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read() == b""
    assert process.returncode == -signal.SIGPIPE


def test_long_work_shows_progress_on_a_terminal_and_stops_cleanly():
    screen, terminal = pty.openpty()

    def as_a_shell_would():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with subprocess.Popen(LONG, stdout=subprocess.PIPE, stderr=terminal, preexec_fn=as_a_shell_would) as process:
        os.close(terminal)
        shown = b""
        while b"s]" not in shown:
            shown += os.read(screen, 1000)
        process.send_signal(signal.SIGINT)
        assert process.stdout.read() == b""
    os.close(screen)
    assert shown.startswith(b"\rworking [")
    assert process.returncode == -signal.SIGINT


def test_no_progress_when_nobody_is_watching():
    program = (
        "import time; from exactbnp import progress; progress.DELAY = 0\n"
        "for _ in progress.track(range(3), 'steps'): time.sleep(0.2)"
    )
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, check=True).stderr == b""


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize("line", ["datasets > /dev/full", "stirling 300 > /dev/full", "-h > /dev/full", "datasets >&-"])
def test_output_that_cannot_be_written_is_one_line_and_status_2(line):
    result = subprocess.run(f"'{EXACTBNP}' {line}", shell=True, stderr=subprocess.PIPE, text=True)
    assert (result.returncode, len(result.stderr.splitlines())) == (2, 1)


def test_ctrl_c_is_set_up_before_the_slow_imports():
    program = "import sys, exactbnp.__main__; print(sorted({'typer', 'gmpy2', 'flint'} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[]\n"
