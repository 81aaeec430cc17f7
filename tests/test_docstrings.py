"""Everything public has numpydoc help, and every example in the package runs."""

import ast
import doctest
import importlib
import inspect
import textwrap
from functools import cached_property
from pathlib import Path
from types import FunctionType

import matplotlib.pyplot as plt
import pytest
import sympy
from generated_pages import public_objects
from numpydoc.docscrape import NumpyDocString

import exactbnp as eb

PACKAGE = Path(eb.__file__).parent
MODULES_WITH_EXAMPLES = [
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__")
    for path in sorted(PACKAGE.rglob("*.py"))
    if ">>> " in path.read_text("utf-8")
]


def members(cls):
    """The public methods and properties that we wrote. An override may inherit its help."""
    ours = [base for base in cls.__mro__ if base.__module__.startswith("exactbnp")]
    for name in {name for base in ours for name in vars(base) if not name.startswith("_")}:
        versions = [
            (f"{base.__name__}.{name}", getattr(base, name))
            for base in ours
            if isinstance(vars(base).get(name), FunctionType | classmethod | staticmethod | property | cached_property)
        ]
        yield from ([version for version in versions if version[1].__doc__] or versions)[:1]


def everything_public():
    found = dict(public_objects())
    for thing in list(found.values()):
        if inspect.isclass(thing) and not issubclass(thing, sympy.Basic):
            found.update(members(thing))
    return {name: thing for name, thing in found.items() if ":meta private:" not in (thing.__doc__ or "")}


def described(sections, *titles):
    return {name.strip(" *\\") for title in titles for entry in sections[title] for name in entry.name.split(",")}


def gaps(thing):
    """What its help lacks. A property needs only a summary, since the example of its class shows it."""
    sections = NumpyDocString(inspect.cleandoc(thing.__doc__ or ""))
    wanted = ["Summary"]
    undescribed = set()
    if inspect.isclass(thing):
        wanted.append("Examples")
        if issubclass(thing, eb.Prior | sympy.Basic) and thing is not eb.Prior:
            wanted.append("Parameters")
    elif callable(thing):
        signature = inspect.signature(thing)
        arguments = {name for name in signature.parameters if name not in ("self", "cls")}
        undescribed = arguments - described(sections, "Parameters", "Other Parameters")
        wanted.append("Examples")
        if signature.return_annotation not in (None, "None"):
            wanted.append("Returns")
        may_certify = "digits" in arguments and signature.parameters["digits"].default is None
        body = ast.walk(ast.parse(textwrap.dedent(inspect.getsource(thing))))
        if may_certify or any(isinstance(node, ast.Raise) for node in body):
            wanted.append("Raises")
    sections["Examples"] = [line for line in sections["Examples"] if line.startswith(">>> ")]
    return [title for title in wanted if not any(sections[title])] + sorted(undescribed)


def test_everything_public_has_help():
    lacking = [f"{name}: {', '.join(gaps(thing))}" for name, thing in everything_public().items() if gaps(thing)]
    assert not lacking, "\n".join(sorted(lacking))


def test_gaps_are_found():
    def halve(x, digits=None) -> float:
        """Half of x.

        Parameters
        ----------
        x : number
        """

    assert gaps(halve) == ["Examples", "Returns", "Raises", "digits"]


@pytest.mark.parametrize("name", MODULES_WITH_EXAMPLES)
@pytest.mark.usefixtures("sandbox")
def test_examples(name):
    result = doctest.testmod(importlib.import_module(name), optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    plt.close("all")
    assert result.attempted
    assert not result.failed
