"""The usual slips in a formula, each undone. These are guesses; only a proof makes one a repair."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from exactbnp.auditing.like_terms import ONE, collected, is_polynomial, substituted
from exactbnp.proof.kernel import expression as ex
from exactbnp.proof.kernel.expression import Expr, is_call, paths, replaced
from exactbnp.proof.kernel.formula_text import show

_STEPS = (ONE, ex.number(-1))
_LONGEST_QUOTE = 70


class Edit(NamedTuple):
    """`kind` is "limit", "term", "sign" or "index". `path` leads to the part that changed."""

    kind: str
    description: str
    expr: Expr
    path: tuple[int, ...] | None = None

    def repeats(self, repair: "Edit") -> bool:
        """Whether this could only say the same as that repair: a limit further out, or a dropped term made zero."""
        if self.path is None or repair.path is None or self.path[: len(repair.path)] != repair.path:
            return False
        rest = self.path[len(repair.path) :]
        if repair.kind == "limit":
            return rest[0] > 0 if rest else self.kind == "limit"
        return repair.kind == "term"


# For a node and the integer names, each replacement of the node with its description.
Rule = Callable[[Expr, Sequence[str]], Iterator[tuple[str, Expr]]]


def _quoted(expr: Expr) -> str:
    text = show(expr)
    return text if len(text) <= _LONGEST_QUOTE else f"{text[: _LONGEST_QUOTE - 3]}..."


def _should_be(old: Expr, new: Expr) -> tuple[str, Expr]:
    return f"{_quoted(old)} should be {_quoted(new)}", new


def _with_argument(node: Expr, place: int, value: Expr) -> Expr:
    return replaced(node, [place], value)


def _limits(node: Expr, integers: Sequence[str]) -> Iterator[tuple[str, Expr]]:
    if not isinstance(node, ex.Sum):
        return
    names: list[Expr] = [ex.Symbol(name) for name in integers if name != node.index]
    ranges = [(node.lower, collected(node.upper, step)) for step in _STEPS]
    ranges += [(collected(node.lower, step), node.upper) for step in _STEPS]
    ranges += [(collected(node.lower, step), collected(node.upper, step)) for step in _STEPS]
    # A limit that was not moved with its index, or that belongs to another sum.
    uppers = names + [collected(node.upper, offset) for name in names for offset in (name, ex.negate(name))]
    ranges += [(node.lower, upper) for upper in uppers if ex.free_names(upper)]
    for lower, upper in ranges:
        description = (
            f"the sum over {node.index} should run from {show(lower)} to {show(upper)}, "
            f"not from {show(node.lower)} to {show(node.upper)}"
        )
        yield description, ex.Sum(node.body, node.index, lower, upper)


def _opposite(expr: Expr) -> Expr:
    return collected(ex.negate(expr))


def _stirling_convention(node: Expr) -> dict[str, Expr]:
    """What S(n, k, alpha, r) is if it was copied from an author with another convention."""
    n, k, alpha, r = ex.children(node)
    flipped = _with_argument(node, 3, _opposite(r))
    sign = ex.call("^", ex.number(-1), collected(n, ex.negate(k)))
    power = ex.call("^", alpha, k)
    return {
        "the opposite sign of r": flipped,
        "the opposite sign of alpha": _with_argument(node, 2, _opposite(alpha)),
        "the opposite signs of alpha and r": _with_argument(flipped, 2, _opposite(alpha)),
        "the factor (-1)^(n-k)": ex.multiply(sign, node),
        "the factor (-1)^(n-k) and the opposite sign of r": ex.multiply(sign, flipped),
        "the factor alpha^k": ex.multiply(power, node),
        "the factor 1/alpha^k": ex.divide(node, power),
    }


def _signs(node: Expr, integers: Sequence[str]) -> Iterator[tuple[str, Expr]]:
    parts = ex.children(node)
    if is_call(node, "S"):
        yield from (_should_be(node, new) for new in _stirling_convention(node).values())
    elif is_call(node, "rf"):
        yield _should_be(node, ex.call("ff", *parts))
    elif is_call(node, "ff"):
        yield _should_be(node, ex.call("rf", *parts))
    elif is_call(node, "grf"):
        yield _should_be(node, _with_argument(node, 2, _opposite(parts[2])))
    elif is_call(node, "+"):
        for place, part in enumerate(parts):
            new = _with_argument(node, place, _opposite(part))
            yield (
                _should_be(node, new) if is_polynomial(node) else (f"the term {_quoted(part)} has the wrong sign", new)
            )


def _shifts(node: Expr, integers: Sequence[str]) -> Iterator[tuple[str, Expr]]:
    if isinstance(node, ex.Sum):
        for step in _STEPS:
            index = ex.add(ex.Symbol(node.index), step)
            body = substituted(node.body, {node.index: index})
            yield f"in the terms of its sum, {node.index} should be {show(index)}", _with_argument(node, 0, body)
    if not isinstance(node, ex.Call) or node.head == "+":
        return
    for place, part in enumerate(node.args):
        # Numbers in products and powers are signs and divisions.
        if is_polynomial(part) and not (node.head in "*^" and isinstance(part, ex.Number)):
            steps = (node.args[2], ex.negate(node.args[2])) if (node.head, place) == ("grf", 0) else ()
            for step in (*_STEPS, *steps):
                new = _with_argument(node, place, moved := collected(part, step))
                is_factor = node.head == "*" and not is_polynomial(node)
                yield (f"the factor {show(part)} should be {show(moved)}", new) if is_factor else _should_be(node, new)


def _stray_summands(node: Expr, integers: Sequence[str]) -> Iterator[tuple[str, Expr]]:
    if is_call(node, "+") and is_polynomial(node):
        yield from (_should_be(node, _without(node, place)) for place in range(len(ex.children(node))))


def _missing_summands(summands: Sequence[Expr], node: Expr, integers: Sequence[str]) -> Iterator[tuple[str, Expr]]:
    if isinstance(node, ex.Call) and node.head not in "+*":
        for place, part in enumerate(node.args):
            if is_polynomial(part) and not isinstance(part, ex.Number):
                for step in (*summands, *map(ex.negate, summands)):
                    if not isinstance(longer := collected(part, step), ex.Number):
                        yield _should_be(node, _with_argument(node, place, longer))


def _without(node: Expr, place: int) -> Expr:
    return ex.add(*(part for i, part in enumerate(ex.children(node)) if i != place))


_RULES: tuple[tuple[str, Rule], ...] = (("sign", _signs), ("index", _shifts), ("index", _stray_summands))


def _single_slips(expr: Expr, integers: Sequence[str]) -> Iterator[Edit]:
    # Outer parts come first, because their descriptions say more.
    nodes = {tuple(path): node for path, node in sorted(paths(expr), key=lambda pair: pair[0])}
    places: dict[Expr, list[tuple[int, ...]]] = {}
    for path, node in nodes.items():
        places.setdefault(node, []).append(path)

    def where(path: tuple[int, ...]) -> str:
        above = (nodes[path[:length]] for length in reversed(range(len(path))))
        holder = next((node for node in above if not is_polynomial(node)), None)
        if is_polynomial(nodes[path]) and holder is not None and not is_call(holder, "+", "*"):
            return f" in {_quoted(holder)}"
        found = places[nodes[path]]
        return f" (place {found.index(path) + 1} of {len(found)})" if len(found) > 1 else ""

    def apply(kind: str, rule: Rule) -> Iterator[Edit]:
        for node, found in sorted(places.items(), key=lambda pair: is_polynomial(pair[0])):
            for description, new in rule(node, integers):
                yield from (Edit(kind, description + where(at), replaced(expr, list(at), new), at) for at in found)
                if len(found) > 1:
                    everywhere = ex.rewrite(expr, {node: new}.get, outermost=True)
                    yield Edit(kind, f"{description}, everywhere", everywhere, found[0])

    yield from apply("limit", _limits)
    for path, node in nodes.items():
        if path and is_call(parent := nodes[path[:-1]], "+") and not is_polynomial(parent):
            shorter = replaced(expr, list(path[:-1]), _without(parent, path[-1]))
            yield Edit("term", f"the term {_quoted(node)} should go", shorter, path)
    for kind, rule in _RULES:
        yield from apply(kind, rule)
    names: list[Expr] = [ex.Symbol(name) for name in sorted(ex.free_names(expr))]
    yield from apply("index", partial(_missing_summands, names))


def _slips_throughout(expr: Expr, integers: Sequence[str]) -> Iterator[Edit]:
    yield Edit("sign", "the whole has the wrong sign", ex.negate(expr))
    if numbers := {node: _stirling_convention(node) for node in ex.walk(expr) if is_call(node, "S")}:
        for convention in next(iter(numbers.values())):
            changes = {node: others[convention] for node, others in numbers.items()}
            changed = ex.rewrite(expr, changes.get, outermost=True)
            yield Edit("sign", f"every S(n, k, alpha, r) needs {convention}", changed)
    for name in sorted(ex.free_names(expr)):
        if name not in integers:
            yield Edit(
                "sign", f"{name} should be -{name} throughout", substituted(expr, {name: ex.negate(ex.Symbol(name))})
            )
        for step in _STEPS:
            moved = ex.add(ex.Symbol(name), step)
            yield Edit("index", f"{name} should be {show(moved)} throughout", substituted(expr, {name: moved}))


def edits(expr: Expr, integers: Sequence[str]) -> Iterator[Edit]:
    """The formulas that are one slip away, the likeliest kinds first. Some may be the same."""
    yield from _single_slips(expr, integers)
    yield from _slips_throughout(expr, integers)
