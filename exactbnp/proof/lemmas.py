"""Parts of a claim that are worth rewriting before the search: special Stirling numbers."""

from collections.abc import Iterator

from exactbnp.proof import expression as ex
from exactbnp.proof.expression import Expr


def paths(expr: Expr, path: tuple[int, ...] = ()) -> Iterator[tuple[list[int], Expr]]:
    """Every part with the way to it, children first."""
    for position, child in enumerate(ex.children(expr)):
        yield from paths(child, (*path, position))
    yield list(path), expr


def product_form(part: Expr) -> Expr | None:
    """S(n, k, alpha, r) at alpha = -1 (Lah numbers) and alpha = 1. Only a guess: each use is proved."""
    if not isinstance(part, ex.Call) or part.head != "S":
        return None
    n, k, alpha, r = part.args
    base = {ex.number(-1): ex.add(r, k), ex.number(1): r}.get(alpha)
    if base is None:
        return None
    return ex.multiply(ex.call("binomial", n, k), ex.call("rf", base, ex.subtract(n, k)))
