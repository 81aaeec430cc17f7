"""The proof of a claim about the process, as steps to teach from. They restate the certificate's own lemmas."""

from collections.abc import Iterator
from copy import copy

import sympy

from exactbnp.proof.derivation.steps import Step, Steps
from exactbnp.proof.kernel import expression as ex
from exactbnp.proof.kernel.expression import Expr
from exactbnp.proof.kernel.formula_text import without_defaults
from exactbnp.proof.kernel.parser import parse
from exactbnp.proof.kernel.prediction_rule import Tag, Tags, first_draws, name_of, paths
from exactbnp.proof.kernel.process import ProcessClaim
from exactbnp.proof.search.process.path_weights import closed_form
from exactbnp.proof.statement import Statement
from exactbnp.proof.sympy_output import to_sympy

_RULE = (
    "By the prediction rule, the next draw joins a given species of size {} with chance {}, and is new with chance {}. "
    "Along a path of draws all {} cancel but the first and the last. What is left is a weight: {} for each draw that "
    "joins a species, and 1 for each that is new."
)
_IN_THE_RULE = ("i", "(i - alpha)*V(n + 1, j)/V(n, j)", "V(n + 1, j + 1)/V(n, j)", "V", "i - alpha")


def _described(tag: Tag, place: int) -> str:
    which = f"a species of weight w{place}" if tag.is_there else "a species still to be found"
    gain = f" that gains exactly g{place} draws" if tag.has_gain else ""
    powers = {"share": tag.has_share and f"p{place}", "size": tag.size_power}
    worth = [f"its {what}" if p == 1 else f"its {what} to the power {p}" for what, p in powers.items() if p]
    return f"{which}{gain}, weighted by {' and '.join(worth)}" if worth else f"{which}{gain}"


class _Teacher:
    def __init__(self, statement: Statement) -> None:
        assert isinstance(statement.claim, ProcessClaim)
        self.symbols, self.claim = statement.symbols, statement.claim
        # The means are written out afresh, so that only those of the left side count.
        means = copy(self.claim).means
        self.written_out = means.written_out(self.claim.sides[0])
        self.tags = list(means.tags.values())
        self.names = {name_of(tags): f"W{place}" for place, tags in enumerate(self.tags, 1)}

    def math(self, expr: Expr) -> sympy.Expr:
        """With short names for the weights of paths, and without their argument alpha."""

        def short(node: Expr) -> Expr | None:
            if not (isinstance(node, ex.Call) and node.head in self.names):
                return None
            return ex.call(self.names[node.head], *node.args[:3], *node.args[4:])

        return to_sympy(ex.rewrite(without_defaults(expr, self.claim.theory.declarations), short), self.symbols)

    def with_discount(self, expr: Expr | str) -> sympy.Expr:
        return self.math(ex.substitute(parse(expr) if isinstance(expr, str) else expr, {"alpha": self.claim.alpha}))

    def steps(self, formula: sympy.Expr) -> Iterator[Step]:
        source = self.math(self.claim.sides[0])
        if self.tags:
            yield Step(_RULE, tuple(map(self.with_discount, _IN_THE_RULE)))
            for tags in self.tags:
                yield from self._of_tags(tags)
            sentence = "Choose the species to follow in every way, and add up over the number of species at the end:"
            yield Step(sentence, equal=(source, self.math(self.written_out)))
        yield Step(
            "Put in the weights, close the sums that can be closed, and use that the counts add up to {} and the sizes "
            "to {}. The checker confirms, for every sample:",
            (self.with_discount("j"), self.with_discount("n")),
            (source, formula),
        )

    def _of_tags(self, tags: Tags) -> Iterator[Step]:
        weights, (r, m, l) = self.with_discount(paths(tags, {})), map(self.with_discount, "rml")
        after = (ex.multiply(parse(draw.weight), draw.paths) for draw in first_draws(tags))
        followed = "; and ".join(map(_described, tags, range(len(tags))))
        others = f"Follow {followed}. The other species have" if tags else "The species have"
        yield Step(
            others + " weight {} between them. Let {} be the weight of all paths of {} draws that find {} new species. "
            "By what the first draw does,",
            (r, weights, m, l),
            (weights, self.with_discount(ex.add(*after))),
        )
        yield Step("By induction on {},", (m,), (weights, self.with_discount(closed_form(tags))))


def steps_of(statement: Statement, formula: sympy.Expr) -> Steps:
    """`formula` is the statement's right side, as the user receives it."""
    return Steps(list(_Teacher(statement).steps(formula)))
