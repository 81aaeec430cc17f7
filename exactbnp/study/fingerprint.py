"""Describe a user's function so that a study can tell, when it resumes, whether it is still the same one."""

import dis
import hashlib
import inspect
import io
import pickle
import site
import sys
import sysconfig
from collections.abc import Callable, Iterator
from functools import partial
from types import CodeType, FunctionType, MethodType, ModuleType

import numpy as np

from exactbnp.study.revisions import REVISIONS

# Ends the fingerprint of a function that holds something unreadable, such as an open file.
OPAQUE = "(opaque)"
# Each of scipy's laws holds it, and its state differs from process to process.
_GLOBAL_GENERATOR = getattr(np.random.random, "__self__", np.random)
_LIBRARY_FOLDERS = (sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages())


def fingerprint(function: Callable[..., object]) -> str:
    """Its name, a digest of its source, and a digest of whatever else its results depend on, if there is any."""
    words = ["function", getattr(function, "__name__", type(function).__name__)]
    if source := _source(function):
        words.append(hashlib.sha256(source.encode()).hexdigest()[:8])
    try:
        if not isinstance(function, FunctionType) or _carried(function) or _code(function) != source:
            words.append(_digest(function, [])[:16])
    except Exception:  # pickling runs the user's own code, which may raise anything
        words.append(OPAQUE)
    return " ".join(words)


def _source(code: Callable[..., object] | CodeType) -> str | None:
    try:
        return inspect.getsource(code)
    except (OSError, TypeError):
        return None


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


def _code(function: FunctionType) -> object:
    """The source, which outlasts a change of Python; but that of a lambda is its line, which it may share."""
    source = _source(function.__code__)
    if source and (function.__name__ != "<lambda>" or source.count("lambda") == 1):
        return source
    return [(code.co_code, code.co_names, code.co_consts) for code in _nested(function.__code__)]


def _package(value: object) -> str | None:
    """The installed package that defines this module, class or function; None for the user's own."""
    name = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", None) or "__main__"
    package, file = name.partition(".")[0], getattr(sys.modules.get(name), "__file__", None) or ""
    installed = package in ("exactbnp", *sys.builtin_module_names) or file.startswith(_LIBRARY_FOLDERS)
    return package if installed and package != "__main__" else None


def _carried(function: FunctionType) -> list[object]:
    """Its defaults, attributes and closure, and the globals that it names, but for imports from other packages."""
    steps = [step for code in _nested(function.__code__) for step in dis.get_instructions(code)]
    names = {step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")}
    values = [cell.cell_contents for cell in function.__closure__ or ()]
    values += vars(function).items()
    values += [*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).items()]
    for name in sorted(names & function.__globals__.keys()):
        value = function.__globals__[name]
        imported = isinstance(value, ModuleType) or getattr(value, "__name__", None) == name
        if not imported or isinstance(value, partial) or _package(value) in (None, "exactbnp"):
            values.append(value)
    return values


def _digest(root: object, met: list[object]) -> str:
    """pickle walks the values; nothing loads its output. It would record code by name alone, so we describe that."""

    def described(value: object) -> object:
        if isinstance(value, ModuleType | type | FunctionType):
            if (package := _package(value)) and not getattr(value, "__closure__", None):
                return getattr(value, "__module__", None), value.__name__, REVISIONS if package == "exactbnp" else None
            if value in met:
                return met.index(value)
            met.append(value)
            if isinstance(value, FunctionType):
                return _code(value), _carried(value)
            members = {name: item for name, item in vars(value).items() if callable(item) or not _private(name)}
            return members, getattr(value, "__bases__", None)
        if isinstance(value, set | frozenset):  # their order varies from process to process
            return sorted(_digest(item, met) for item in value)
        if isinstance(value, CodeType) or value is _GLOBAL_GENERATOR:
            return type(value).__name__
        if isinstance(value, property):
            return value.fget
        # A library's wrapper, such as a cache, stands for its function; these others add values of their own.
        adds_values = isinstance(value, partial | MethodType) or not _package(type(value))
        return None if adds_values else getattr(value, "__wrapped__", None)

    class Describer(pickle.Pickler):
        def persistent_id(self, value: object) -> str | None:
            if isinstance(value, str):  # a copy, so that it does not matter whether equal texts are one object
                return repr(value)
            description = described(value)
            return None if description is None else _digest(description, met)

    Describer(stream := io.BytesIO(), protocol=4).dump(root)
    return hashlib.sha256(stream.getvalue()).hexdigest()


def _private(name: str) -> bool:
    return name.startswith(("__", "_abc_"))
