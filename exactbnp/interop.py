"""Introduce our numbers to sympy and mpmath, whichever package is imported first.

Importing sympy takes most of a second, so each introduction waits until someone else imports the library.
"""

import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any


def _meet_sympy() -> None:
    """When python-flint is installed sympy has no converter for gmpy2's numbers, and would round them to floats."""
    from gmpy2 import mpq, mpz, xmpz
    from sympy.core.sympify import converter

    from exactbnp.arithmetic.convert import to_sympy
    from exactbnp.arithmetic.sympy_repairs import repair_evaluation

    repair_evaluation()
    for kind in (mpq, mpz, xmpz):
        converter.setdefault(kind, to_sympy)
    # Loading our functions lets sympify read their text. If their base is there, they are being loaded already.
    if "exactbnp.arithmetic.sympy_base" not in sys.modules:
        import exactbnp.arithmetic.sympy_functions  # noqa: F401


def _meet_mpmath() -> None:
    from exactbnp.arithmetic.mpmath_operands import accept_fractions

    accept_fractions()


_INTRODUCTIONS = {"mpmath": _meet_mpmath, "sympy": _meet_sympy}


class _Watcher:
    """A finder that leaves the search to the other finders, and only adds a last step to the loading."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name not in _INTRODUCTIONS:
            return None
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
            if hasattr(finder, "find_spec") and (spec := finder.find_spec(name, path, target)) is not None:
                spec.loader = _LoadThen(spec.loader, _INTRODUCTIONS[name])  # type: ignore[assignment]
                return spec
        return None


class _LoadThen:
    """Stands in for a loader of any kind."""

    def __init__(self, loader: Any, last_step: Callable[[], None]) -> None:
        self._loader, self._last_step = loader, last_step

    def __getattr__(self, name: str) -> object:
        return getattr(self._loader, name)

    def exec_module(self, module: ModuleType) -> None:
        assert module.__spec__ is not None
        module.__loader__ = module.__spec__.loader = self._loader
        self._loader.exec_module(module)
        self._last_step()


def introduce_our_numbers() -> None:
    sys.meta_path.insert(0, _Watcher())
    for name, introduce in _INTRODUCTIONS.items():
        if sys.modules.get(name) is not None:
            __import__(name)  # waits, if another thread is still loading it
            introduce()
