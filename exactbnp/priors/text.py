"""A prior written out as text, such as `1/4*gnedin(1/2) + 3/4*symmetric-dirichlet(-1, species=5)`. Never executed."""

import ast
import inspect
import re

from exactbnp.arithmetic.convert import describe
from exactbnp.errors import InputError
from exactbnp.families import all_families, family_named
from exactbnp.priors.base import Prior
from exactbnp.priors.mixture import Mixture

_MAX_CHARACTERS = 20_000


def read_prior(text: str) -> Prior:
    # A hyphen inside the name of a family is no minus sign.
    names = "|".join(family.name for family in all_families())
    source = re.sub(names, lambda name: name[0].replace("-", "_"), text.strip().replace("^", "**"), flags=re.IGNORECASE)
    malformed = InputError(
        f"prior = {describe(text)} must be a family with its parameters, such as pitman-yor(1/2, theta=1), "
        "or a weighted sum of those, such as 1/2*dirichlet(1) + 1/2*dirichlet(20)"
    )

    def written(node: ast.expr) -> str:
        return ast.get_source_segment(source, node) or ""

    def prior(node: ast.expr) -> Prior:
        if not (isinstance(node, ast.Call) and isinstance(node.func, ast.Name)):
            raise malformed
        family = family_named(node.func.id, "prior")
        named = {family.aliases.get(each.arg or "", each.arg or ""): written(each.value) for each in node.keywords}
        try:
            arguments = inspect.signature(family.make).bind(*map(written, node.args), **named).arguments
        except TypeError:
            raise InputError(f"{written(node)} must have the parameters {' and '.join(family.parameters)}") from None
        return family.make(**arguments)

    try:
        node = ast.parse(source if len(source) <= _MAX_CHARACTERS else "", mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise malformed from None
    if isinstance(node, ast.Call):
        return prior(node)
    terms = []
    while isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add):
        terms.append(node.right)
        node = node.left
    components = []
    for term in [node, *reversed(terms)]:
        if not (isinstance(term, ast.BinOp) and isinstance(term.op, ast.Mult)):
            raise malformed
        components.append((written(term.left), prior(term.right)))
    return Mixture(components)
