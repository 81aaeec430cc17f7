"""The folders of the prover are its architecture: what is trusted, and what may use what."""

import ast
import re
import sys
from pathlib import Path

import pytest

import exactbnp

PROOF = Path(exactbnp.__file__).parent / "proof"


def imports(folder):
    for path in (PROOF / folder).glob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import):
                yield from (name.name for name in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield node.module


@pytest.mark.parametrize(
    ("folder", "allowed"),
    [
        ("kernel", ()),
        ("refutation", ("exactbnp.proof.refutation", "exactbnp.arithmetic", "gmpy2")),
        ("search", ("exactbnp.proof.search", "exactbnp.proof.refutation", "gmpy2")),
    ],
)
def test_a_folder_imports_only_what_lies_below_it(folder, allowed):
    others = {name for name in imports(folder) if name.split(".")[0] not in sys.stdlib_module_names}
    basics = ("exactbnp.proof.kernel", "exactbnp.errors", "flint")
    assert others
    assert [name for name in others if not name.startswith((*basics, *allowed))] == []


def test_the_manual_lists_exactly_the_trusted_files():
    page = (Path(__file__).parents[2] / "docs" / "proving.md").read_text("utf-8")
    files = {path.name for path in (PROOF / "kernel").glob("*.py")} - {"__init__.py"}
    assert set(re.findall(r"^\| `(\w+\.py)` \|", page, re.MULTILINE)) == files
