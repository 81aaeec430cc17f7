import csv
import io
import json
import os
import shutil
import signal
import subprocess
import sys

import pytest
from gmpy2 import mpq, mpz

import exactbnp as eb
from exactbnp.output.atomic import replacing
from exactbnp.output.report import Format, Report

NASTY = ["=1+1", "@SUM(A1)", "-2+3", "<b>&", r"\input{x} 50% $_^~#", "[red]a\x1b[2J\nb", "Forêt"]
NASTY += ["Κρήτη α-1 Ω", "東京", "Москва", "Łódź ą Þ", "Việt Nam Hà Nội ư", "🐝 5°C ±1 µm²", "e\u0301\u200b", '!`a"b']  # noqa: RUF001
REPORT = Report([{"site": name, "value": mpq(-1, 3)} for name in NASTY], ["a\n\\note"])


def written(report, form, out=None):
    report.write(form, out := out or io.StringIO())
    return out.getvalue()


def test_csv_text_is_no_formula_and_numbers_stay_numbers():
    rows = list(csv.DictReader(io.StringIO(written(REPORT, Format.CSV))))
    assert [row["site"] for row in rows] == ["'" + name for name in NASTY[:3]] + NASTY[3:]
    assert {row["value"] for row in rows} == {"-1/3"}


def test_json_keeps_text_as_it_is():
    assert json.loads(written(REPORT, Format.JSON))["rows"] == [{"site": name, "value": "-1/3"} for name in NASTY]


def test_html_and_terminals_show_text_literally():
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    assert "&lt;b&gt;&amp;" in REPORT._repr_html_()
    for out in (io.StringIO(), Terminal()):
        assert "[red]a [2J b" in written(REPORT, Format.TABLE, out)


def test_latex_escapes_text_and_sets_numbers():
    text = written(REPORT, Format.LATEX)
    assert r"\textbackslash{}input\{x\} 50\% \$\_\textasciicircum{}\textasciitilde{}\# & $-\frac{1}{3}$" in text
    assert text.startswith("% a \\note\n\\providecommand{\\unicodechar}[1]{[U+#1]}%\n\\begin{tabular}")
    assert text.isascii()
    for escaped in (r"For\^{e}t", r"${}\alpha$-1", r"\unicodechar{6771}\unicodechar{4EAC}", r"\L{}\'{o}d\'{z}"):
        assert escaped in text
    tiny = Report([{"value": eb.generalized_rising_factorial("0.1", 20, 0, digits=2)}])
    assert r"$1.0 \times 10^{-20}$" in written(tiny, Format.LATEX)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_compiles(tmp_path):
    document = "\\documentclass{article}\\begin{document}\n" + written(REPORT, Format.LATEX) + "\\end{document}"
    (tmp_path / "t.tex").write_text(document, "utf-8")
    result = subprocess.run(["pdflatex", "-halt-on-error", "t.tex"], cwd=tmp_path, capture_output=True, input=b"")
    assert result.returncode == 0, result.stdout[-800:]


@pytest.mark.parametrize("form", Format)
def test_a_fraction_of_a_million_digits_is_written_whole(form):
    numerator = mpz(10) ** 1_000_000 + 1
    assert "1" + "0" * 999_999 + "1" in written(Report([{"value": mpq(numerator, 3)}]), form)


@pytest.mark.parametrize("failure", [KeyboardInterrupt, RuntimeError])
def test_an_interrupted_write_leaves_the_old_file(tmp_path, failure):
    def interrupted_write():
        with replacing(target) as draft:
            draft.write_text("half")
            raise failure

    (target := tmp_path / "table.csv").write_text("old")
    with pytest.raises(failure):
        interrupted_write()
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("table.csv", "old")]


@pytest.mark.skipif(sys.platform != "linux", reason="needs files with no name")
@pytest.mark.parametrize(("name", "setup"), [("SIGKILL", ""), ("SIGTERM", "del os.O_TMPFILE"), ("SIGTERM", "")])
def test_a_killed_write_leaves_only_the_old_file(tmp_path, name, setup):
    (tmp_path / "table.csv").write_text("old")
    program = (
        f"import os, signal; from exactbnp.output.atomic import replacing; {setup}\n"
        f"with replacing('table.csv') as draft: draft.write_text('half'); signal.raise_signal(signal.{name})"
    )
    assert subprocess.run([sys.executable, "-c", program], cwd=tmp_path).returncode == -getattr(signal, name)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("table.csv", "old")]


@pytest.mark.skipif(sys.platform == "win32", reason="needs file modes")
@pytest.mark.parametrize("lacking", ["", "O_TMPFILE", "link"])
def test_a_finished_write_keeps_the_mode_and_the_signal_handlers(tmp_path, monkeypatch, lacking):
    def refuse(*args, **options):
        raise PermissionError

    if lacking == "link":
        monkeypatch.setattr(os, "link", refuse)
    elif lacking:
        monkeypatch.delattr(os, lacking, raising=False)
    old, new, usual = (tmp_path / name for name in ("old", "new", "usual"))
    old.touch(0o640)
    usual.touch()
    modes, handler = [path.stat().st_mode for path in (old, usual)], signal.getsignal(signal.SIGTERM)
    for path in (old, new):
        with replacing(path) as draft:
            draft.write_text("whole")
    assert [(path.read_text(), path.stat().st_mode) for path in (old, new)] == [("whole", mode) for mode in modes]
    assert (len(list(tmp_path.iterdir())), signal.getsignal(signal.SIGTERM)) == (3, handler)


def test_a_place_that_cannot_be_written_is_a_clear_error(tmp_path):
    for path in (tmp_path, tmp_path / "missing" / "table.csv"):
        with pytest.raises(eb.InputError, match="cannot write"), replacing(path):
            pass


def test_a_carriage_return_starts_no_row():
    text = written(Report([{"site": "a\r=1+1", 7: 1}]), "CSV")
    assert list(csv.reader(io.StringIO(text, newline=""))) == [["site", "7"], ["a\n=1+1", "1"]]


def test_floats_and_dashes():
    report = Report([{"site": "a--b", "small": 1e-05, "log": float("-inf")}])
    assert r"a-{}-b & $1 \times 10^{-5}$ & $-\infty$" in written(report, "latex")
    assert json.loads(written(report, "json"))["rows"] == [{"site": "a--b", "small": 1e-05, "log": "-inf"}]
    with pytest.raises(eb.InputError, match="table, json, csv, latex"):
        written(report, "xml")


@pytest.mark.parametrize("name", ["folder/", "loop", "x" * 300])
def test_a_path_that_cannot_be_a_file_is_refused(name, tmp_path):
    (tmp_path / "loop").symlink_to("loop")
    with pytest.raises(eb.InputError, match="cannot write"), replacing(f"{tmp_path}/{name}") as draft:
        draft.write_text("x")
    assert [path.name for path in tmp_path.iterdir()] == ["loop"]


@pytest.mark.parametrize("stream", [None, object(), "closed"])
def test_work_goes_on_without_standard_error(stream, monkeypatch):
    if stream == "closed":
        (stream := io.StringIO()).close()
    with monkeypatch.context() as patch:
        patch.setattr("sys.stderr", stream)
        assert eb.stirling(3, 2, 0) == 3
