"""The manual's examples run, and its links lead somewhere.

Blocks with >>> are doctests. In a console block each `$` line is run, and must end with status 0 or with the
status of its `# exit N` comment; any lines after it must match what it prints.
"""

import doctest
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import exactbnp as eb
from exactbnp.cli.app import build

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
NUMBER = re.compile(r"\d+(?:\.\d+)?")
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


class Checker(doctest.OutputChecker):
    """The digits of a fitted estimate can differ between processors, so the manual's need only be near."""

    def check_output(self, want, got, optionflags):
        if not want.endswith(", fitted)\n") or NUMBER.sub("", want) != NUMBER.sub("", got):
            return super().check_output(want, got, optionflags)
        return list(map(float, NUMBER.findall(got))) == pytest.approx(list(map(float, NUMBER.findall(want))), rel=0.02)


def run_console(block):
    environment = os.environ | {"PATH": str(Path(sys.executable).parent) + os.pathsep + os.environ["PATH"]}
    for entry in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
        command, expected = re.split(r"(?<!\\)\n", entry, maxsplit=1)
        result = subprocess.run(
            ["bash", "-c", command], env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        )
        status = re.search(r"# exit (\d+)", command)
        assert result.returncode == (int(status[1]) if status else 0), f"{command}\n{result.stdout}"
        assert not expected or doctest.OutputChecker().check_output(expected, result.stdout, FLAGS), result.stdout


@each_page
@pytest.mark.usefixtures("sandbox")
def test_examples(page):
    namespace = {}
    for language, block in re.findall(r"^```(\w*)\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL):
        if language == "console":
            run_console(block)
        elif language in ("python", "pycon"):
            examples = doctest.DocTestParser().get_doctest(block, namespace, page.name, str(page), 0)
            assert examples.examples, f"this block has no >>> and would not be run:\n{block}"
            assert not doctest.DocTestRunner(Checker(), optionflags=FLAGS).run(examples, clear_globs=False).failed
            namespace = examples.globs


@each_page
def test_links(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#\s]+\.\w+|[^)#\s]+/)(?:#[^)]*)?\)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == ["index.md"]


def test_the_reference_names_everything_public():
    reference = (ROOT / "docs" / "reference.md").read_text("utf-8")
    names = [*eb.__all__, *eb.plots.__all__, *(f"exactbnp {c.name}" for c in build().registered_commands)]
    assert [name for name in names if not re.search(rf"[`.]{name}\b", reference)] == []
