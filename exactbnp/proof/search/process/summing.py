"""Put a value or a name in place of each sum over the paths."""

from collections.abc import Mapping
from functools import partial

from exactbnp.proof.kernel import expression as ex
from exactbnp.proof.kernel.expression import Expr
from exactbnp.proof.kernel.formula_text import show
from exactbnp.proof.kernel.prediction_rule import Tags, arguments_of
from exactbnp.proof.search.chain import Chain
from exactbnp.proof.search.process import path_weights
from exactbnp.proof.search.process.row_sums import Multiple, RowSum, RowSums, cite, total_of
from exactbnp.proof.search.trees import Path, at_path


def with_paths_summed(rows: RowSums, chain: Chain, tags: Mapping[str, Tags]) -> Chain:
    """`tags` has those of each `paths`, by its name. The last comes first, so that no step moves a later one."""
    for path, call in reversed(list(ex.paths(chain.goal.expr))):
        if isinstance(call, ex.Call) and call.head in tags:
            at = dict(zip(arguments_of(tags[call.head]), call.args, strict=True))
            total = at_path(chain.goal.expr, path[:-2])
            if isinstance(total, ex.Sum) and _is_over_a_row(total):
                chain = _with_row_summed(rows, chain, path[:-2], total, tags[call.head], at)
            else:
                chain = _with_weight(rows, chain, path, tags[call.head], at)
    return chain


def _is_over_a_row(total: ex.Sum) -> bool:
    """Whether it is V(N, s) times `paths`, for s = 1..N."""
    v, *others = ex.children(total.body)
    return len(others) == 1 and ex.is_call(v, "V") and ex.children(v)[:2] == (total.upper, ex.Symbol(total.index))


def _with_weight(rows: RowSums, chain: Chain, path: Path, tags: Tags, at: dict[str, Expr]) -> Chain:
    weight = cite(path_weights.lemma(rows.search, chain.goal, tags), ex.number(-1), at)
    step = {"rule": "rewrite", "path": path, "to": show(ex.substitute(path_weights.closed_form(tags), at))}
    return chain.then(step, partial(rows.by_citing, first=[weight], multiples=[], needed=[]))


def _with_row_summed(rows: RowSums, chain: Chain, path: Path, total: ex.Sum, tags: Tags, at: dict[str, Expr]) -> Chain:
    here, multiples = chain.goal.part(path), []
    species = ex.negate(ex.substitute(at["l"], {total.index: ex.number(0)}))
    for part in (part.at(at) for part in path_weights.parts_of(tags)):
        row = RowSum(part.row, total.upper, ex.add(species, ex.number(part.new)), part.r, part.picked)
        multiples.append(Multiple(part.factor, row, rows.value(row, here)))
    over = (total.index, show(total.lower), show(total.upper))
    weights = cite(path_weights.lemma(rows.search, chain.goal, tags), ex.negate(ex.children(total.body)[0]), at, over)
    gains = [value for name, value in at.items() if name[0] == "g"]
    side = partial(rows.by_citing, first=[weights], multiples=multiples, needed=gains)
    return chain.then({"rule": "rewrite", "path": path, "to": show(total_of(multiples))}, side)
