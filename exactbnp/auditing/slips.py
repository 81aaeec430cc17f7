"""The usual slips in a formula, each undone. These are guesses; only a proof makes one a repair."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import combinations
from typing import NamedTuple

from exactbnp.auditing.like_terms import ONE, collected, is_polynomial, substituted
from exactbnp.proof.kernel import expression as ex
from exactbnp.proof.kernel.expression import Expr, is_call, paths, replaced
from exactbnp.proof.kernel.formula_text import show
from exactbnp.proof.kernel.parser import COMPARISONS
from exactbnp.proof.kernel.sequences import Declaration

_STEPS = (ONE, ex.number(-1))
_LONGEST_QUOTE = 70
_LOOK_ALIKES = (("rf", "ff"), ("stirling1", "stirling2", "lah"), ("fibonacci", "lucas"), ("digamma", "trigamma"))
_NO_TRIANGLES = ("V", "harmonic")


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


class _Names(NamedTuple):
    integers: Sequence[str]
    functions: Mapping[str, Declaration]


# Each replacement of a node, with its description.
Rule = Callable[[Expr, _Names], Iterator[tuple[str, Expr]]]


def _quoted(expr: Expr) -> str:
    text = show(expr)
    return text if len(text) <= _LONGEST_QUOTE else f"{text[: _LONGEST_QUOTE - 3]}..."


def _should_be(old: Expr, new: Expr) -> tuple[str, Expr]:
    return f"{_quoted(old)} should be {_quoted(new)}", new


def _with_argument(node: Expr, place: int, value: Expr) -> Expr:
    return replaced(node, [place], value)


def _limits(node: Expr, names: _Names) -> Iterator[tuple[str, Expr]]:
    if not isinstance(node, ex.Ranged):
        return
    others: list[Expr] = [ex.Symbol(name) for name in names.integers if name != node.index]
    ranges = [(node.lower, collected(node.upper, step)) for step in _STEPS]
    ranges += [(collected(node.lower, step), node.upper) for step in _STEPS]
    ranges += [(collected(node.lower, step), collected(node.upper, step)) for step in _STEPS]
    # A limit that was not moved with its index, or that belongs to another sum.
    uppers = others + [collected(node.upper, offset) for name in others for offset in (name, ex.negate(name))]
    ranges += [(node.lower, upper) for upper in uppers if ex.free_names(upper)]
    for lower, upper in ranges:
        description = (
            f"the {type(node).__name__.lower()} over {node.index} should run from {show(lower)} to {show(upper)}, "
            f"not from {show(node.lower)} to {show(node.upper)}"
        )
        yield description, ex.with_children(node, [node.body, lower, upper])


def _opposite(expr: Expr) -> Expr:
    return collected(ex.negate(expr))


def _conventions(node: Expr, names: _Names) -> dict[str, Expr]:
    """What a number of a triangle, such as S(n, k, alpha, r), is if its author had another convention."""
    declared = names.functions.get(node.head) if isinstance(node, ex.Call) and node.head not in _NO_TRIANGLES else None
    formals = [name for name, _ in declared.arguments] if declared else []
    if not declared or len(formals) < 2 or not set(formals[:2]) <= set(declared.integers):
        return {}
    n, k, *parameters = ex.children(node)
    found: dict[str, Expr] = {}
    flipped: dict[tuple[int, ...], Expr] = {(): node}
    for places in (places for count in (1, 2) for places in combinations(reversed(range(len(parameters))), count)):
        flipped[places] = _with_argument(flipped[places[:-1]], 2 + places[-1], _opposite(parameters[places[-1]]))
        which = " and ".join(formals[2 + place] for place in reversed(places))
        found[f"the opposite sign{'s' if len(places) > 1 else ''} of {which}"] = flipped[places]
    sign = ex.call("^", ex.number(-1), collected(n, ex.negate(k)))
    found["the factor (-1)^(n-k)"] = ex.multiply(sign, node)
    if parameters:
        last = len(parameters) - 1
        found[f"the factor (-1)^(n-k) and the opposite sign of {formals[2 + last]}"] = ex.multiply(sign, flipped[last,])
    scales = {"k!": ex.call("factorial", k)}
    scales |= {f"{formals[2]}^k": ex.call("^", parameters[0], k)} if parameters else {}
    for name, scale in reversed(scales.items()):
        found |= {f"the factor {name}": ex.multiply(scale, node), f"the factor 1/{name}": ex.divide(node, scale)}
    return found


def _signs(node: Expr, names: _Names) -> Iterator[tuple[str, Expr]]:
    parts = ex.children(node)
    yield from (_should_be(node, new) for new in _conventions(node, names).values())
    for group in (group for group in _LOOK_ALIKES if is_call(node, *group)):
        yield from (_should_be(node, ex.call(head, *parts)) for head in group if not is_call(node, head))
    if is_call(node, "grf"):
        yield _should_be(node, _with_argument(node, 2, _opposite(parts[2])))
    elif is_call(node, "+"):
        for place, part in enumerate(parts):
            new = _with_argument(node, place, _opposite(part))
            yield (
                _should_be(node, new) if is_polynomial(node) else (f"the term {_quoted(part)} has the wrong sign", new)
            )


def _shifts(node: Expr, names: _Names) -> Iterator[tuple[str, Expr]]:
    if isinstance(node, ex.Ranged):
        for step in _STEPS:
            index = ex.add(ex.Symbol(node.index), step)
            body = substituted(node.body, {node.index: index})
            where = "in the terms of its sum" if isinstance(node, ex.Sum) else "in the factors of its product"
            yield f"{where}, {node.index} should be {show(index)}", _with_argument(node, 0, body)
    if not isinstance(node, ex.Call) or node.head == "+":
        return
    for place, part in enumerate(node.args):
        # Numbers in products and powers are signs and divisions. In K = l it is enough to move l.
        is_fixed = (node.head in "*^" and isinstance(part, ex.Number)) or (node.head in COMPARISONS and place == 0)
        if is_polynomial(part) and not is_fixed:
            steps = (node.args[2], ex.negate(node.args[2])) if (node.head, place) == ("grf", 0) else ()
            for step in (*_STEPS, *steps):
                new = _with_argument(node, place, moved := collected(part, step))
                is_factor = node.head == "*" and not is_polynomial(node)
                yield (f"the factor {show(part)} should be {show(moved)}", new) if is_factor else _should_be(node, new)


def _stray_summands(node: Expr, names: _Names) -> Iterator[tuple[str, Expr]]:
    if is_call(node, "+") and is_polynomial(node):
        yield from (_should_be(node, _without(node, place)) for place in range(len(ex.children(node))))


def _missing_summands(summands: Sequence[Expr], node: Expr, names: _Names) -> Iterator[tuple[str, Expr]]:
    if isinstance(node, ex.Call) and node.head not in "+*":
        for place, part in enumerate(node.args):
            if is_polynomial(part) and not isinstance(part, ex.Number):
                for step in (*summands, *map(ex.negate, summands)):
                    if not isinstance(longer := collected(part, step), ex.Number):
                        yield _should_be(node, _with_argument(node, place, longer))


def _without(node: Expr, place: int) -> Expr:
    return ex.add(*(part for i, part in enumerate(ex.children(node)) if i != place))


_RULES: tuple[tuple[str, Rule], ...] = (("sign", _signs), ("index", _shifts), ("index", _stray_summands))


def _single_slips(expr: Expr, names: _Names) -> Iterator[Edit]:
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
            for description, new in rule(node, names):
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
    summands: list[Expr] = [ex.Symbol(name) for name in sorted(ex.free_names(expr))]
    yield from apply("index", partial(_missing_summands, summands))


def _slips_throughout(expr: Expr, names: _Names) -> Iterator[Edit]:
    yield Edit("sign", "the whole has the wrong sign", ex.negate(expr))
    triangles = {node: _conventions(node, names) for node in ex.walk(expr) if isinstance(node, ex.Call)}
    for head, convention in dict.fromkeys((node.head, each) for node in triangles for each in triangles[node]):
        changes: dict[Expr, Expr] = {node: triangles[node][convention] for node in triangles if node.head == head}
        yield Edit("sign", f"every {head} needs {convention}", ex.rewrite(expr, changes.get, outermost=True))
    for name in sorted(ex.free_names(expr)):
        if name not in names.integers:
            yield Edit(
                "sign", f"{name} should be -{name} throughout", substituted(expr, {name: ex.negate(ex.Symbol(name))})
            )
        for step in _STEPS:
            moved = ex.add(ex.Symbol(name), step)
            yield Edit("index", f"{name} should be {show(moved)} throughout", substituted(expr, {name: moved}))


def edits(expr: Expr, integers: Sequence[str], functions: Mapping[str, Declaration]) -> Iterator[Edit]:
    """The formulas that are one slip away, the likeliest kinds first. Some may be the same."""
    yield from _single_slips(expr, _Names(integers, functions))
    yield from _slips_throughout(expr, _Names(integers, functions))
