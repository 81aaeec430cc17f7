"""Claims files, through Python and the command line."""

import csv
import io
import json
import pickle
import re
import tomllib
from pathlib import Path

import pytest

import exactbnp as eb

STORED = Path(__file__).with_name("claims_v1.toml")
TRUE, FALSE, OPEN = "Sum(1, (i, 1, n)) = n", "2^n = n + 1", "Sum(x^i, (i, 0, oo)) = 1/(1 - x)"


def claim(name="a", statement=TRUE, **keys):
    pairs = {"name": name, "statement": statement, **keys}.items()
    return "[[claim]]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in pairs)


@pytest.fixture
def write(tmp_path):
    def written(*parts, head="version = 1\n"):
        (path := tmp_path / "claims.toml").write_text(head + "".join(parts), "utf-8")
        return path

    return written


def test_a_stored_file_of_version_1_opens_whole(cli):
    outcome = cli("prove", "--file", STORED, "--format", "json")
    result, stored = json.loads(outcome.out), tomllib.loads(STORED.read_text())
    assert (outcome.status, result["ok"], result["title"]) == (0, True, "A short paper")
    assert [row["status"] for row in result["rows"]] == ["proved", "proved", "proved", "refuted"]
    for row, entry in zip(result["rows"], stored["claim"], strict=True):
        assert all(row[key] == entry[key] for key in entry.keys() & {"name", "title", "section", "source", "prior"})
    assert {"theta > 0", "rf(n + theta, m) != 0"} < set(result["rows"][2]["conditions"])
    # After one individual and one draw under (1/2, 1): 1/4 * 3/6 + 3/4 * 4/6.
    assert result["rows"][3]["lhs_value"] == "5/8"


def test_windows_line_ends_and_a_byte_order_mark(tmp_path):
    (path := tmp_path / "c.toml").write_bytes(STORED.read_text().replace("\n", "\r\n").encode("utf-8-sig"))
    assert pickle.loads(pickle.dumps(eb.prove_file(path))).ok


def test_the_manuals_file_is_proved(write):
    page = (Path(__file__).parents[2] / "docs" / "claims.md").read_text("utf-8")
    assert eb.prove_file(write(head=re.search(r"```toml\n(.*?)```", page, re.DOTALL)[1]))["Theorem 2"]


@pytest.mark.parametrize(
    ("claims", "status"),
    [
        ([(TRUE, True), (FALSE, False)], 0),
        ([(TRUE, True), (FALSE, True)], 1),
        ([(TRUE, False)], 1),
        ([(TRUE, True), (OPEN, True)], 3),
        ([(OPEN, False)], 3),
        ([(OPEN, True), (FALSE, True)], 1),
    ],
)
def test_exit_status(cli, write, claims, status):
    path = write(*(claim(f"c{i}", statement, holds=holds) for i, (statement, holds) in enumerate(claims)))
    assert cli("prove", "--file", path).status == status
    assert bool(eb.prove_file(path)) == (status == 0)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (claim(hypothesis="n >= 1"), "claim 'a': the key 'hypothesis' .* did you mean 'hypotheses'"),
        (claim(lhs="1"), "did you mean 'statement'"),
        (claim(holds="false"), "claim 'a': holds must be true or false"),
        (claim(hypotheses=[1]), "hypotheses must be text"),
        (claim() + claim(7), "claim 2: name must be text"),
        (claim() + "[[claim]]\nstatement = '1 = 1'", "claim 2: it has no name"),
        ("[[claim]]\nname = 'a'", "claim 'a': it has no statement"),
        (claim("Lemma 1") + claim("lemma/1"), "claim 'lemma/1': its name is too like 'Lemma 1'"),
        (claim(".."), "a name has a letter or digit"),
        (claim("a\nb"), "printable"),
        (claim(statement="n"), "must be one equation"),
        (claim(statement="n = n = n"), "must be one equation"),
        (claim(statement="n <= n + 1"), "must be one equation"),
        (claim(statement="Sum(1, (i, 1, n) = n"), "brackets"),
        (claim(statement="n ="), "claim 'a': "),
        (claim() + claim("b", "n + * 1 = n"), "claim 'b': syntax error"),
        (claim(statement="__import__('os') = 1"), "claim 'a': "),
        (claim(prior="pitman"), "claim 'a': prior = 'pitman' must be one of"),
        (claim(statement="E(K) = m"), "claim 'a': E.* needs a prior"),
        (claim() + "[[claim]]\nname = b", r"not TOML.* line 6.*'name = b', in claim 2"),
        ("x = " + "[" * 5000, "not TOML"),
        ("prior = 'gibbs'\n" + claim(), r"belongs under a line \[\[claim"),
        (claim().replace("[[claim]]", "[[claims]]"), "did you mean 'claim'"),
        (claim().replace("[[claim]]", "[claim]"), "no list of claims"),
        ("", "no list of claims"),
        (claim() * 2001, "2,001 claims"),
        ("#" * 2_000_000, "past the limit"),
    ],
    ids=lambda value: value[-20:],
)
def test_a_bad_file_gets_one_line_and_writes_nothing(cli, write, tmp_path, text, message):
    outcome = cli("prove", "--file", write(text), "--certificates", tmp_path / "proofs")
    assert (outcome.status, outcome.out) == (2, "")
    assert re.search(message, outcome.err)
    assert not (tmp_path / "proofs").exists()


@pytest.mark.parametrize(
    ("head", "message"), [("", "begins"), ("version = true\n", "begins"), ("version = 2\n", "upg")]
)
def test_the_version_is_read_first(write, head, message):
    with pytest.raises(eb.InputError, match=message):
        eb.prove_file(write(claim(new_key=1), head=head))


def test_what_is_no_text_file(tmp_path):
    (tmp_path / "wide").write_text(STORED.read_text(), "utf-16")
    for path, message in [(tmp_path, "cannot read"), (tmp_path / "wide", "UTF-8"), (0, "must be the path")]:
        with pytest.raises(eb.InputError, match=message):
            eb.prove_file(path)


@pytest.mark.parametrize(
    "line", ["", "1", "1 1 --certificates x", "1 1 --file F", "--file F --prior gibbs", "--file F --certificate x"]
)
@pytest.mark.usefixtures("sandbox")
def test_options_that_would_be_ignored_are_refused(cli, line):
    assert cli("prove", *(STORED if word == "F" else word for word in line.split())).status == 2


def test_certificates_stay_in_their_folder(cli, write, tmp_path):
    files = {"../up": "up", "/etc/x": "etc-x", r"C:\a": "C-a", "Lemma 2.1": "Lemma-2.1", "NUL": "_NUL", "é": "é"}
    path, folder = write(*map(claim, files), claim("no", FALSE, holds=False)), tmp_path / "a" / "b"
    assert cli("prove", "--file", path, "--certificates", folder).status == 0
    written = {file for file in tmp_path.rglob("*") if file.is_file()} - {path}
    assert written == {folder / f"{name}.json" for name in files.values()}
    assert all(cli("check", file).out.startswith(f"proved: {TRUE}\n") for file in written)


def test_a_link_in_the_folder_is_not_followed(cli, write, tmp_path):
    (folder := tmp_path / "proofs").mkdir()
    (mine := tmp_path / "mine").write_text("mine")
    (folder / "b.json").symlink_to(mine)
    assert cli("prove", "--file", write(claim("a"), claim("b")), "--certificates", folder).status == 2
    assert (mine.read_text(), [file.name for file in folder.iterdir()]) == ("mine", ["b.json"])
    assert "cannot make the folder" in cli("prove", "--file", write(claim()), "--certificates", mine).err


def test_an_earlier_certificate_of_a_claim_that_now_fails_is_named(cli, write, tmp_path):
    assert cli("prove", "--file", write(claim()), "--certificates", tmp_path).err == ""
    assert "a.json is an earlier" in cli("prove", "--file", write(claim("a", FALSE)), "--certificates", tmp_path).err


def test_users_text_stays_text(cli, write):
    path = write(claim("=A1&50%", title="\\input{x}\x1b[2J"), head='version = 1\ntitle = "a\\n\\\\input{y}"\n')
    latex = cli("prove", "--file", path, "--format", "latex", "--detail").out
    assert r"=A1\&50\%" in latex
    assert all(line.startswith("%") for line in latex.splitlines() if "\\input" in line)
    assert next(csv.DictReader(io.StringIO(cli("prove", "--file", path, "--format", "csv").out)))["name"] == "'=A1&50%"
    assert "\x1b" not in cli("prove", "--file", path, "--detail").out


def test_the_short_report_shows_side_conditions(write):
    verdicts = eb.prove_file(write(claim(statement="E(L) = m*alpha*(j + theta/alpha)/(theta + n)", prior="pitman-yor")))
    assert verdicts.report().rows[0]["remark"] == "where alpha != 0; n + theta != 0"
