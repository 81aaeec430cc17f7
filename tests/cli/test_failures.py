"""Status 0 and 1 are answers. No setting of the streams and no failure may produce one."""

import os
import subprocess
import sys

import pytest


def exactbnp(*arguments, before="", cwd=None, **environment):
    program = f"import sys\n{before}\nfrom exactbnp.__main__ import main; main()"
    command = [sys.executable, "-c", program, *arguments]
    return subprocess.run(command, env=os.environ | environment, cwd=cwd, capture_output=True, stdin=subprocess.DEVNULL)


@pytest.mark.parametrize(
    ("rhs", "status", "encoding"), [("θ*(θ+1)", 0, "cp1252"), ("θ^2", 1, "ascii"), ("θ(", 2, "ascii")]
)
def test_greek_letters_on_a_narrow_stream(rhs, status, encoding):
    result = exactbnp("prove", "rf(θ,2)", rhs, PYTHONIOENCODING=encoding)
    assert result.returncode == status
    assert b"Traceback" not in result.stderr
    assert status == 0 or rb"\u03b8" in result.stdout + result.stderr


@pytest.mark.parametrize(("form", "shown"), [("table", rb"\u6771"), ("csv", "東".encode())])
def test_a_table_escapes_a_name_and_a_csv_file_keeps_it(form, shown, tmp_path):
    (tmp_path / "sites.csv").write_text("species,東,b\nx,1,2\ny,3,1\nz,1,1\n", "utf-8")
    line = f"discover sites.csv --alpha 0.5 --theta 1 -m 1 -k 0 --format {form}"
    result = exactbnp(*line.split(), cwd=tmp_path, PYTHONIOENCODING="cp1252")
    assert (result.returncode, shown in result.stdout) == (0, True)


FAILURES = [
    *("KeyError(0)", "MemoryError()", "RecursionError('deep')", "EOFError()", "BaseException('panic')"),
    *("SystemExit(0)", "SystemExit(1)", "SystemExit('text')", "BrokenPipeError(32, 'Broken pipe')"),
]


def failing(error):
    return f"import exactbnp.datasets\ndef fail(): raise {error}\nexactbnp.datasets.names = fail"


@pytest.mark.parametrize(
    "before",
    [*map(failing, FAILURES), *(f"sys.modules['{name}'] = None" for name in ("lazy_loader", "typer", "flint"))],
    ids=[*FAILURES, "lazy_loader", "typer", "flint"],
)
def test_any_failure_is_one_line_and_status_2(before):
    result = exactbnp("datasets", before=before)
    assert (result.returncode, result.stdout) == (2, b"")
    assert result.stderr.strip().startswith(b"exactbnp: error: ")
    assert len(result.stderr.strip().splitlines()) == 1


@pytest.mark.parametrize("before", ["sys.stderr.close()", "sys.stderr = None"])
def test_an_error_that_cannot_be_reported_is_still_status_2(before):
    result = exactbnp("datasets", "nothing", before=before)
    assert (result.returncode, result.stdout) == (2, b"")


def test_the_traceback_can_be_asked_for():
    result = exactbnp("datasets", before=failing("KeyError(0)"), EXACTBNP_TRACEBACK="1")
    assert (result.returncode, b"in fail" in result.stderr) == (2, True)
