"""How a family of priors is declared, and how everything else finds it.

Constructors, flags, fitting, tables, audits and proofs all read these declarations, and list no family themselves.
"""

import dataclasses
import pkgutil
import unicodedata
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Any, TypeVar, dataclass_transform

from gmpy2 import mpq

from exactbnp.arithmetic import convert
from exactbnp.arithmetic.convert import any_symbols, describe
from exactbnp.arithmetic.protocol import Scalar
from exactbnp.errors import InputError
from exactbnp.names import look_up

if TYPE_CHECKING:
    from exactbnp.priors.base import Prior

DEFAULT_FAMILY = "pitman-yor"

# Values of some of the parameters, by name.
Point = Mapping[str, mpq]


@dataclass(frozen=True)
class Range:
    """The values that a parameter of a family may take.

    Parameters
    ----------
    low, high : fraction or None
        The ends, which are left out. None is infinite.
    closed : bool
        Whether `low` is allowed after all.
    rule : str
        How an error states the range, where its ends alone would not explain it.

    Examples
    --------
    >>> import exactbnp as eb
    >>> discounts = eb.Range(0, 1, closed=True)
    >>> 0 in discounts, 1 in discounts
    (True, False)
    """

    low: mpq | None = None
    high: mpq | None = None
    closed: bool = False
    rule: str = ""

    def __contains__(self, value: mpq) -> bool:
        above = self.low is None or self.low < value or (self.closed and self.low == value)
        return bool(above and (self.high is None or value < self.high))

    def check(self, name: str, value: mpq, given: object) -> None:
        """Refuse a value outside the range. `given` is the value as the user wrote it.

        :meta private:
        """
        if value not in self:
            raise InputError(f"{name} = {describe(given)} must satisfy {self.rule or self._inequality(name)}")

    def _inequality(self, name: str) -> str:
        if self.high is None:
            return f"{name} {'>=' if self.closed else '>'} {describe(self.low)}"
        below = "" if self.low is None else f"{describe(self.low)} {'<=' if self.closed else '<'} "
        return f"{below}{name} < {describe(self.high)}"


@dataclass(frozen=True)
class Parameter:
    """`range` may depend on whichever other parameters are known."""

    help: str
    range: Range | Callable[[Point], Range]
    aliases: tuple[str, ...] = ()
    whole: bool = False
    default: int | None = None
    held: Callable[[int], int] | None = None

    def given(self, known: Point) -> Range:
        return self.range if isinstance(self.range, Range) else self.range(known)


def parameter(
    help: str,
    range: Range | Callable[[Point], Range],
    *,
    aliases: tuple[str, ...] = (),
    whole: bool = False,
    default: int | None = None,
    held: Callable[[int], int] | None = None,
) -> Any:
    """Declare a parameter in the body of a `family`.

    Parameters
    ----------
    help : str
        What its flag says.
    range : Range, or a function that returns one
        The function gets a mapping of those other parameters that are known, which may be empty.
    aliases : tuple of str
        Other names for it in flags, formulas and graded files.
    whole : bool
        Whether it must be a whole number.
    default : int, optional
        Fitting holds it at this value unless told otherwise.
    held : function, optional
        For a parameter that a sample cannot settle beside the others: its value in a fit to n individuals, or in a
        calibration, unless it is given or is the only one left to find.

    Returns
    -------
    A field of a dataclass.

    Examples
    --------
    >>> import exactbnp as eb
    >>> theta = eb.parameter("Concentration", eb.Range(0), aliases=("strength",))
    """
    declared = Parameter(help, range, aliases, whole, default, held)
    return dataclasses.field(
        default=dataclasses.MISSING if default is None else default, metadata={"parameter": declared}
    )


@dataclass(frozen=True)
class Family:
    """A set of priors: `make` takes the `parameters` by name or in order.

    Each of the `examples` gives values in that order. `fitted_as` has the same priors under parameters that suit a
    search better. A family that is not taken `by_default` is used only where it is named.
    """

    name: str
    title: str
    make: Callable[..., "Prior"]
    parameters: Mapping[str, Parameter]
    examples: tuple[tuple[Any, ...], ...] = ()
    fitted_as: "Family | None" = None
    by_default: bool = True
    also_called: tuple[str, ...] = ()

    @property
    def defaults(self) -> dict[str, mpq]:
        return {name: mpq(each.default) for name, each in self.parameters.items() if each.default is not None}

    @property
    def aliases(self) -> dict[str, str]:
        """The parameter that each other spelling stands for. A name such as alpha is also its Greek letter."""
        spellings = {alias: name for name, each in self.parameters.items() for alias in (name, *each.aliases)}
        for alias, name in list(spellings.items()):
            with suppress(KeyError):
                spellings[unicodedata.lookup(f"GREEK SMALL LETTER {alias.upper()}")] = name
        return {alias: name for alias, name in spellings.items() if alias != name}

    def example_priors(self) -> "list[Prior]":
        return [self.make(*values) for values in self.examples]

    def checked(self, values: Mapping[str, object]) -> dict[str, Scalar]:
        """The values as exact numbers within their ranges. With symbols, the ranges are the caller's to keep."""
        exact: dict[str, Scalar] = {}
        for written, value in values.items():
            name = written if written in self.parameters else self.aliases.get(written, written)
            if name not in self.parameters:
                known = " and ".join(self.parameters)
                raise InputError(f"{name} is not a parameter of {self.make.__name__}, which has {known}")
            declared, numbers = self.parameters[name], {key: x for key, x in exact.items() if not any_symbols(x)}
            exact[name] = convert.size(value, name) if declared.whole else convert.parameter(value, name)
            if not any_symbols(exact[name]):
                declared.given(numbers).check(name, exact[name], value)
        return exact


_FAMILIES: dict[str, Family] = {}
Declared = TypeVar("Declared", bound="Prior")


@dataclass_transform(field_specifiers=(parameter,))
def family(
    name: str,
    *,
    examples: list[tuple[Any, ...]],
    title: str = "",
    fitted_as: Family | None = None,
    by_default: bool = True,
    also_called: tuple[str, ...] = (),
) -> Callable[[type[Declared]], type[Declared]]:
    """Make a subclass of `Prior` a family that fitting, tables, audits, proofs and the commands all know.

    The class declares each `parameter`, and gives `alpha`, `Prior.ratio` and `Prior.predictive_rule`.

    Parameters
    ----------
    name : str
        What `prior=` and `--prior` call it.
    examples : list of tuples
        Values of the parameters, for audits, the verifier and the tests. The first should read well in a
        counterexample, the second should be unremarkable, and the last should be near an edge of the family.
    title : str, optional
        Its name in a sentence; by default that of the class.
    fitted_as : optional
        The same priors under parameters that suit a search better, as `NGG` has.
    by_default : bool
        Whether `compare_fits`, `verify` and `audit` take it where no family is named.
    also_called : tuple of str
        Other names for it.

    Returns
    -------
    A class decorator, which also makes the class a frozen dataclass.

    Examples
    --------
    >>> import exactbnp as eb
    >>> @eb.family("ewens", examples=[(1,), ("13/5",)])
    ... class Ewens(eb.Prior):
    ...     alpha = 0
    ...     theta: object = eb.parameter("Concentration", eb.Range(0))
    ...
    ...     def ratio(self, ar, n, j, m, l):
    ...         theta = ar.scalar(self.theta)
    ...         return ar.rising(theta, l, 0) / ar.rising(theta + n, m)
    ...
    ...     def predictive_rule(self, n, j):
    ...         return self.theta / (self.theta + n), 1 / (self.theta + n)
    >>> print(Ewens(1).expected_species(3))
    11/6
    """

    def declare(declared: type[Declared]) -> type[Declared]:
        made = dataclass(frozen=True, repr=False)(declared)
        parameters = {field.name: field.metadata["parameter"] for field in dataclasses.fields(made)}  # type: ignore[arg-type]
        _FAMILIES[name] = Family(
            name, title or made.__name__, made, parameters, tuple(examples), fitted_as, by_default, also_called
        )
        return made

    return declare


def all_families() -> list[Family]:
    """The default family, and then the others by name."""
    package = import_module("exactbnp.priors")
    for module in pkgutil.iter_modules(package.__path__):
        import_module(f"{package.__name__}.{module.name}")
    return sorted(_FAMILIES.values(), key=lambda each: (each.name != DEFAULT_FAMILY, each.name))


def default_families() -> list[Family]:
    """Those that are taken where none is named."""
    return [each for each in all_families() if each.by_default]


def declared_by(kind: type) -> Family | None:
    """The family that this class declares, if it declares one."""
    return next((each for each in _FAMILIES.values() if each.make is kind), None)


def family_named(kind: object, what: str = "family") -> Family:
    """The family of a class, or of a name such as "pitman-yor" or "PitmanYor"."""
    if isinstance(kind, type) and (found := declared_by(kind)):
        return found
    families = {each.name: each for each in all_families()}
    aliases = {alias: name for name, each in families.items() for alias in (each.make.__name__, *each.also_called)}
    if isinstance(kind, type) and any(kind.__name__ in each.also_called for each in families.values()):
        kind = kind.__name__
    if not isinstance(kind, str):
        classes = ", ".join(each.make.__name__ for each in families.values())
        shown = describe(getattr(kind, "__name__", kind))
        raise InputError(f"{what} = {shown} must be one of the classes {classes}, or the name of one")
    return look_up(kind, families, what, aliases)
