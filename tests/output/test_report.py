import csv
import io
import json
import shutil
import subprocess

import pytest
from gmpy2 import mpq, mpz

import exactbnp as eb
from exactbnp.output.atomic import replacing
from exactbnp.output.report import Format, Report

NASTY = ["=1+1", "@SUM(A1)", "-2+3", "<b>&", r"\input{x} 50% $_^~#", "[red]a\x1b[2J\nb", "Forêt"]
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
    assert text.startswith("% a \\note\n\\begin{tabular}")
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
