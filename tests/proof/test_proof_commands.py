"""exactbnp prove, derive and check."""

import json

import pytest

ROW = "Sum(binomial(m,l), (l,0,m))"
ALTERNATING = "Sum((-1)^l*binomial(m,l), (l,0,m))"


@pytest.mark.parametrize(
    ("arguments", "status", "text"),
    [
        ((ROW, "2^m"), 0, "proved"),
        ((ALTERNATING, "0"), 1, "at m = 0: left side 1, right side 0"),
        ((ALTERNATING, "0", "--assume", "m >= 1"), 0, "where m >= 1"),
        (("m/m", "1", "--integers", "m,k"), 3, "undefined"),
        (("Sum(V(n,k)*S(n,k,alpha), (k,1,n))", "1", "--assume", "n >= 1", "--prior", "gibbs"), 0, "is any V with"),
        (("V(1,1)", "1", "--prior", "pitmann"), 2, "pitman-yor"),
        (("T(n)", "2^n", "--sequence", "T(0) = 1", "--sequence", "T(n+1) = 2*T(n)"), 0, "where T(n) = 1 if n = 0"),
        (("T(n)", "1", "--sequence", "T(n) = T(n+1)"), 2, "well defined"),
        ((ROW, "2^"), 2, "position 3"),
        ((ROW, "2^m", "--format", "csv"), 0, "status,lhs"),
        ((ROW, "2^m", "--format", "latex"), 0, r"2\textasciicircum{}m"),
    ],
)
def test_prove(cli, arguments, status, text):
    outcome = cli("prove", *arguments)
    assert outcome.status == status
    assert text in (outcome.err if status == 2 else outcome.out)


def test_a_counterexample_in_json_is_text(cli):
    report = json.loads(cli("prove", "rf(a,m)", "a^m", "--format", "json").out)
    assert report["counterexample"] == {"m": "2", "a": "2"}
    assert (report["lhs_value"], report["rhs_value"]) == ("6", "4")


@pytest.mark.parametrize("arguments", [("prove", ROW, "2^m"), ("derive", ROW)])
def test_a_saved_certificate_checks_until_it_is_altered(cli, tmp_path, arguments):
    path = tmp_path / "proof.json"
    assert cli(*arguments, "--certificate", path).status == 0
    assert cli("check", path).status == 0
    path.write_text(path.read_text().replace("2^m", "3^m"), encoding="utf-8-sig")
    assert (cli("check", path).status, "rejected" in cli("check", path).out) == (1, True)
    path.write_text(cli(*arguments, "--format", "json").out)
    assert cli("check", path).status == 0


def test_a_refutation_leaves_the_certificate_file_alone(cli, tmp_path):
    path = tmp_path / "proof.json"
    path.write_text("kept")
    assert cli("prove", ROW, "3^m", "--certificate", path).status == 1
    assert path.read_text() == "kept"


@pytest.mark.parametrize(
    "content", [b"", b"{", b"\xff\xfe\x00", b"[" * 100_000, b"9" * 5000, None], ids=lambda c: str(c)[:8]
)
def test_an_unreadable_certificate_is_bad_input(cli, tmp_path, content):
    path = tmp_path / "proof.json"
    if content is not None:
        path.write_bytes(content)
    outcome = cli("check", path)
    assert (outcome.status, outcome.out) == (2, "")
    assert "proof.json" in outcome.err


def test_derive(cli):
    assert "closed form, proved: 2^m" in cli("derive", ROW).out
    assert json.loads(cli("derive", ROW, "--format", "json").out)["recurrence"] == "T(m + 1) = 2*T(m)"
    assert cli("derive", ROW, "--format", "latex").out.startswith(r"\documentclass")
    assert cli("derive", "Sum(S(m,l,a,b), (l,0,m))").status == 3
