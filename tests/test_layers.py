"""Imports run one way, in the order that docs/architecture.md describes."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

import exactbnp

PACKAGE = Path(exactbnp.__file__).parent
LAYERS = [
    {"errors"},
    {"forking", "limits", "names", "progress"},
    {"recurrences"},
    {"arithmetic"},
    {"sample", "combinatorics", "families"},
    {"datasets", "conventions", "formulas", "reading", "output", "rare_counts"},
    {"proof", "notebook", "interop"},
    {"posterior", "forecasting"},
    {"priors"},
    {"oracle"},
    {"quantities"},
    {"theorems"},
    {"fitting", "tables", "note"},
    {"population", "auditing", "book"},
    {"plots"},
    {"study"},
    {"cli"},
    {"__init__", "__main__"},
]
HEIGHT = {name: height for height, names in enumerate(LAYERS) for name in names}


def imported_parts(path):
    """Those that it loads. Under TYPE_CHECKING it only names types, which may be of any layer."""
    tree = ast.parse(path.read_text("utf-8"))
    tree.body = [
        node for node in tree.body if not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING")
    ]
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            modules = [name.name for name in node.names]
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import"
            modules = [f"{node.module}.{name.name}" for name in node.names]
        else:
            continue
        for parts in (module.split(".") for module in modules):
            if parts[0] == "exactbnp":
                # The command line is a user of the public names; nothing else may be.
                yield parts[1] if len(parts) > 1 else "cli"


def test_a_module_imports_only_from_lower_layers():
    upwards = []
    for path in PACKAGE.rglob("*.py"):
        own = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        upwards += [(path.name, part) for part in imported_parts(path) if part != own and HEIGHT[part] >= HEIGHT[own]]
    assert upwards == []


@pytest.mark.parametrize(
    ("arguments", "also_absent"),
    [
        (["--help"], {"gmpy2", "flint"}),
        (["discover", "traffic", "--alpha", "0.1", "--theta", "3000", "-m", "1e12", "-k", "0..1"], set()),
    ],
)
def test_light_commands_load_no_heavy_library(arguments, also_absent):
    program = f"import sys; from exactbnp.cli.app import run; assert run({arguments}) == 0; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", program], text=True).splitlines()[-1].split())
    assert "typer" in loaded
    assert not loaded & ({"sympy", "numpy", "scipy", "numba", "matplotlib", "pandas"} | also_absent)
