"""Keep exact values exact in sympy, whichever of the two packages is imported first.

When python-flint is installed sympy has no converter for gmpy2's numbers, and would round them to floats.
Importing sympy takes most of a second, so the converters wait until someone else does.
"""

import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType


def _introduce_ourselves() -> None:
    from gmpy2 import mpq, mpz, xmpz
    from sympy.core.sympify import converter

    from exactbnp.arithmetic.convert import to_sympy

    for kind in (mpq, mpz, xmpz):
        converter.setdefault(kind, to_sympy)
    # Loading our functions lets sympify read their text. If their base is there, they are being loaded already.
    if "exactbnp.arithmetic.sympy_base" not in sys.modules:
        import exactbnp.arithmetic.sympy_functions  # noqa: F401


class _SympyWatcher:
    """A finder that leaves sympy to the other finders, and only adds a last step to its loading."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name != "sympy":
            return None
        others = sys.meta_path[sys.meta_path.index(self) + 1 :]
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in others)), None)
        if spec is not None:
            spec.loader = _ThenIntroduce(spec.loader)  # type: ignore[assignment]
        return spec


class _ThenIntroduce:
    def __init__(self, loader: object) -> None:
        self._loader = loader

    def __getattr__(self, name: str) -> object:
        return getattr(self._loader, name)

    def exec_module(self, module: ModuleType) -> None:
        self._loader.exec_module(module)  # type: ignore[attr-defined]
        _introduce_ourselves()


def keep_exact_in_sympy() -> None:
    if sys.modules.get("sympy") is not None:
        _introduce_ourselves()
    else:
        sys.meta_path.insert(0, _SympyWatcher())
