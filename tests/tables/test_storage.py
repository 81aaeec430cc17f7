import csv
import gzip
import json
import math
import shutil
import subprocess
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

import pytest

import exactbnp as eb

STORED = Path(__file__).parent / "version-1"
SUFFIXES = [".json", ".csv", ".tex"]


def wide_ranging(**kind):
    return eb.reference_table("stirling", alpha=["-0.25", "7/3"], r=["-1e-5", 0], n=[0, 2, 200], k=[0, 1, 3], **kind)


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("kind", [{}, {"digits": 1}, {"digits": 30, "log": True}, {"double": True, "log": True}])
def test_a_table_reads_back(tmp_path, suffix, kind):
    table = wide_ranging(**kind)
    table.save(tmp_path / f"t{suffix}")
    again = eb.read_table(tmp_path / f"t{suffix}")
    assert again == table
    assert list(again) == list(table)
    (tmp_path / "packed").write_bytes(gzip.compress((tmp_path / f"t{suffix}").read_bytes()))
    assert eb.read_table(tmp_path / "packed") == table


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_long_fractions_a_sample_and_a_mixture_read_back(tmp_path, suffix):
    prior = eb.Mixture([("1/2", eb.PitmanYor("0.67", 1)), ("1/2", eb.PitmanYor("0.67", 2))])
    table = eb.reference_table("discovery", prior=prior, sample=eb.Sample.from_labels("abca"), m=40_000, k=0)
    assert len(table.cells[0][-1]) > csv.field_size_limit()
    assert (table.facts["sample"], table.facts["prior"]) == ("1:2 2:1", repr(prior))
    table.save(tmp_path / f"t{suffix}")
    assert eb.read_table(tmp_path / f"t{suffix}") == table
    assert len(repr(table)) < 1000 > len(table._repr_html_())


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_files_of_version_1_open_whole(suffix):
    """Under Dirichlet(1), K_3 has the law (2, 3, 1) / 6 on 1..3."""
    law = [0, Fraction(1, 3), Fraction(1, 2), Fraction(1, 6)]
    exact, certified, double = (eb.read_table(STORED / f"{kind}{suffix}") for kind in ("exact", "certified", "double"))
    assert list(exact) == [{"theta": 1, "n": 3, "j": j, "value": p} for j, p in enumerate(law)]
    assert [row["value"] for row in certified] == list(map(Decimal, ["0", "0.33333", "0.5", "0.16667"]))
    assert [row["value"] for row in double] == list(map(float, law))
    assert [row["log"] for row in double] == pytest.approx([-math.inf, *map(math.log, law[1:])], rel=1e-15)
    assert (certified.facts["digits"], double.facts["prior"]) == ("5", "Dirichlet")
    assert "j species among n" in exact.facts["convention"]


def test_ordinary_readers_get_the_same_doubles():
    table = wide_ranging(double=True, log=True)
    from_csv = csv.DictReader(line for line in table.text("csv").splitlines() if not line.startswith("#"))
    for row, *others in zip(table, from_csv, json.loads(table.text("json"))["rows"], strict=True):
        for other in others:
            assert float(other["value"]) == float.fromhex(other["value_hex"]) == row["value"]
            assert float(other["log"]) == float.fromhex(other["log_hex"]) == row["log"]


@pytest.mark.skipif(shutil.which("pdflatex") is None, reason="needs pdflatex")
def test_latex_compiles(tmp_path):
    body = wide_ranging(double=True, log=True).text("latex") + (STORED / "exact.tex").read_text()
    (tmp_path / "t.tex").write_text(f"\\documentclass{{article}}\\begin{{document}}\n{body}\\end{{document}}")
    assert subprocess.run(["pdflatex", "-halt-on-error", "t.tex"], cwd=tmp_path, capture_output=True).returncode == 0


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text.replace("0.16667", "0.16668"), "has changed"),
        (lambda text: text.replace("Dirichlet", "Gnedin"), "has changed"),
        (lambda text: text[:-40], "has changed|not valid JSON"),
        (lambda text: text.replace("version", "version_", 1), "format version"),
        (lambda text: "n,value\n1,2\n", "is not an exactbnp reference table"),
        (lambda text: "", "is not an exactbnp reference table"),
    ],
)
def test_a_damaged_table_is_refused(tmp_path, suffix, change, message):
    (path := tmp_path / f"t{suffix}").write_text(change((STORED / f"certified{suffix}").read_text()))
    with pytest.raises(eb.InputError, match=message):
        eb.read_table(path)


def test_another_separator_and_line_ending_change_nothing(tmp_path):
    text = (STORED / "double.csv").read_text().replace(",", ";").replace("\n", ";;\r\n\r\n")
    (tmp_path / "t.csv").write_bytes(text.encode("utf-8-sig"))
    assert eb.read_table(tmp_path / "t.csv") == eb.read_table(STORED / "double.csv")


def test_sorted_keys_and_an_added_column_change_nothing(tmp_path):
    table = wide_ranging(digits=5, log=True)
    data = json.loads(table.text("json"))
    data["rows"][0]["comment"] = "checked"
    (tmp_path / "t.json").write_text(json.dumps(data, sort_keys=True))
    assert eb.read_table(tmp_path / "t.json") == table


def test_an_interrupted_export_leaves_the_old_file(tmp_path, monkeypatch):
    def interrupted(self, form, out):
        out.write("half")
        raise KeyboardInterrupt

    (path := tmp_path / "t.csv").write_text("old")
    monkeypatch.setattr(eb.ReferenceTable, "write", interrupted)
    with pytest.raises(KeyboardInterrupt):
        eb.read_table(STORED / "exact.csv").save(path)
    assert (path.read_text(), list(tmp_path.iterdir())) == ("old", [path])


def test_the_command_writes_a_file_or_prints(cli, tmp_path):
    arguments = ("table", "species-law", "--prior", "dirichlet", "--theta", 1, "-n", 3, "-j", "0..3")
    assert cli(*arguments, "--double", "--log", "-o", tmp_path / "t.CSV").status == 0
    assert list(eb.read_table(tmp_path / "t.CSV")) == list(eb.read_table(STORED / "double.json"))
    rows = json.loads(cli(*arguments, "--exact", "--format", "json").out)["rows"]
    assert [row["value"] for row in rows] == ["0", "1/3", "1/2", "1/6"]
    for bad in (["-o", tmp_path / "t.xls"], ["-o", tmp_path / "no" / "t.csv"], ["--exact", "--double"], ["-m", 2]):
        assert cli(*arguments, *bad).status == 2
    assert [path.name for path in tmp_path.iterdir()] == ["t.CSV"]


def test_the_command_takes_data(cli):
    """Lijoi, Mena and Pruenster (2007), Table 3, has 55.84 per cent."""
    outcome = cli(
        "table", "discovery", "tomato_flower", "--alpha", 0.612, "--theta", 741, "-m", 0, "-k", 0, "--digits", 4
    )
    assert outcome.out.split()[-1] == "0.5584"
