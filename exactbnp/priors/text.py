"""A prior written out as text, such as `1/4*gnedin(1/2) + 3/4*symmetric-dirichlet(-1, species=5)`. Never executed."""

import ast
import inspect
import re
from collections.abc import Mapping, Sequence

from exactbnp.arithmetic.convert import describe
from exactbnp.errors import InputError
from exactbnp.families import Family, Parameter, all_families, family_named
from exactbnp.priors.base import Prior
from exactbnp.priors.mixture import Mixture

_MAX_CHARACTERS = 20_000

LAWS = (
    "poisson(rate), geometric(p), negative-binomial(size, p), beta-negative-binomial(size, a, b), uniform(most), "
    "or a table such as {1: 1/4, 3: 3/4}"
)


class _Text:
    """Parsed by Python's grammar. The parts that are numbers stay text."""

    def __init__(self, text: str, malformed: str) -> None:
        self.malformed = InputError(malformed)
        # A hyphen inside a name that is called is no minus sign.
        names = [name for family in all_families() for name in (family.name, *family.also_called)]
        words = "|".join(re.sub("(?<=[a-z])(?=[A-Z])|-", "-", name.removeprefix("mfm-")) for name in names)
        source = text.strip().replace("^", "**")
        self.source = re.sub(f"(mfm-)?({words})", lambda name: name[0].replace("-", "_"), source, flags=re.IGNORECASE)
        try:
            self.tree = ast.parse(self.source if len(self.source) <= _MAX_CHARACTERS else "", mode="eval").body
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            raise self.malformed from None

    def written(self, node: ast.expr | None) -> str:
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            return node.value
        return (node and ast.get_source_segment(self.source, node)) or ""

    def call(self, node: ast.expr) -> tuple[str, list[str], dict[str, str]]:
        """The name, and the arguments in order and by name."""
        if not (isinstance(node, ast.Call) and isinstance(node.func, ast.Name)):
            raise self.malformed
        named = {each.arg or "": self.written(each.value) for each in node.keywords}
        return node.func.id, list(map(self.written, node.args)), named


def made(family: Family, error: str, values: Sequence[object], named: Mapping[str, object]) -> Prior:
    """A member of the family, or this error if the arguments are not its parameters."""
    named = {family.aliases.get(name, name): value for name, value in named.items()}
    try:
        inspect.Signature([_argument(*each) for each in family.parameters.items()]).bind(*values, **named)
    except TypeError:
        raise InputError(error) from None
    return family.make(*values, **named)


def _argument(name: str, declared: Parameter) -> inspect.Parameter:
    default = inspect.Parameter.empty if declared.default is None else declared.default
    return inspect.Parameter(name, inspect.Parameter.POSITIONAL_OR_KEYWORD, default=default)


def read_law(components: str) -> tuple[object, ...] | dict[str, str]:
    """The prior on a number of components: a table, or a name and its arguments, with the named ones last."""
    text = _Text(components, f"components = {describe(components)} must be {LAWS}")
    if isinstance(text.tree, ast.Dict):
        table = dict(zip(map(text.written, text.tree.keys), map(text.written, text.tree.values), strict=True))
        if len(table) < len(text.tree.keys):
            raise InputError(f"components = {describe(components)} gives one N twice")
        return table
    name, values, named = text.call(text.tree)
    return name, *values, named


def read_prior(written: str) -> Prior:
    text = _Text(
        written,
        f"prior = {describe(written)} must be a family with its parameters, such as pitman-yor(1/2, theta=1), "
        "or a weighted sum of those, such as 1/2*dirichlet(1) + 1/2*dirichlet(20)",
    )

    def prior(node: ast.expr) -> Prior:
        from exactbnp.priors.mfm import MixtureOfFiniteMixtures, with_law

        name, values, named = text.call(node)
        family = family_named(name, "prior")
        if family is family_named(MixtureOfFiniteMixtures) and "poisson" not in name.lower():
            arguments = dict(zip(("g", "components"), values, strict=False)) | named
            if arguments.keys() != {"g", "components"} or len(values) + len(named) != 2:
                raise InputError(f"{text.written(node)} must have g and a law, as in mfm(1, poisson(4))")
            return with_law(**arguments)
        error = f"{text.written(node)} must have the parameters {' and '.join(family.parameters)}"
        return made(family, error, values, named)

    node, terms = text.tree, []
    if isinstance(node, ast.Call):
        return prior(node)
    while isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add):
        terms.append(node.right)
        node = node.left
    components = []
    for term in [node, *reversed(terms)]:
        if not (isinstance(term, ast.BinOp) and isinstance(term.op, ast.Mult)):
            raise text.malformed
        components.append((text.written(term.left), prior(term.right)))
    return Mixture(components)
