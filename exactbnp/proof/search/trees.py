"""Questions about the shape of a formula."""

from collections.abc import Mapping, Sequence

from exactbnp.proof.kernel import expression as ex
from exactbnp.proof.kernel.expression import Expr
from exactbnp.proof.kernel.sequences import BUILT_IN, Declaration

# The positions that lead from a formula to one of its parts.
Path = list[int]

_COUNTING_PLACES = {"^": (1,), "rf": (1,), "ff": (1,), "grf": (1,), "binomial": (1,), "floor": (0,)}


def at_path(expr: Expr, path: Sequence[int]) -> Expr:
    for position in path:
        expr = ex.children(expr)[position]
    return expr


def sum_at(expr: Expr, path: Sequence[int]) -> ex.Sum:
    total = at_path(expr, path)
    assert isinstance(total, ex.Sum)
    return total


def sum_paths(expr: Expr) -> list[Path]:
    """The ways to the sums of variable length, the inner ones first. The checker writes the others out."""
    sums = ((path, node) for path, node in ex.paths(expr) if isinstance(node, ex.Sum))
    return [path for path, node in sums if ex.free_names(ex.add(node.lower, node.upper))]


def is_free_standing(expr: Expr, path: Path) -> bool:
    """Whether only sums of terms, and products with no other sum in them, lead to the part."""
    for position in path:
        others = (part for i, part in enumerate(ex.children(expr)) if i != position)
        if not ex.is_call(expr, "+") and (not ex.is_call(expr, "*") or any(map(sum_paths, others))):
            return False
        expr = ex.children(expr)[position]
    return True


def split_off(expr: Expr, path: Path) -> tuple[Expr, Expr]:
    """a and b such that the formula is a times its free-standing part, plus b."""
    if not path:
        return ex.number(1), ex.number(0)
    times, plus = split_off(ex.children(expr)[path[0]], path[1:])
    others = [part for i, part in enumerate(ex.children(expr)) if i != path[0]]
    if ex.is_call(expr, "+"):
        return times, ex.add(plus, *others)
    return ex.multiply(*others, times), plus if plus == ex.number(0) else ex.multiply(*others, plus)


def counting_names(expr: Expr, factorials: bool = False, known: Mapping[str, Declaration] = BUILT_IN) -> set[str]:
    """The free names in limits, lengths, exponents and the indices of sequences, which only integers can fill."""
    inner = [counting_names(child, factorials, known) for child in ex.children(expr)]
    if isinstance(expr, ex.Ranged):
        return inner[0] - {expr.index} | ex.free_names(expr.lower) | ex.free_names(expr.upper)
    if isinstance(expr, ex.Call):
        places: tuple[int, ...] = (
            (0,) if factorials and expr.head == "factorial" else _COUNTING_PLACES.get(expr.head, ())
        )
        if declared := known.get(expr.head):
            places = tuple(i for i, (name, _) in enumerate(declared.arguments) if name in declared.integers)
        inner += [ex.free_names(expr.args[place]) for place in places]
    return set().union(*inner)
