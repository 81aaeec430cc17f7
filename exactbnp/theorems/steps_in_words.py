"""The proof of a claim about the process, as steps to teach from. They restate the certificate's own lemmas."""

from collections.abc import Iterator

import sympy

from exactbnp.proof.derivation.steps import Step, Steps
from exactbnp.proof.kernel import expression as ex
from exactbnp.proof.kernel.expression import Expr
from exactbnp.proof.kernel.formula_text import show, without_defaults
from exactbnp.proof.kernel.parser import parse
from exactbnp.proof.kernel.prediction_rule import Tag, Tags, first_draws, paths
from exactbnp.proof.kernel.process import ProcessClaim
from exactbnp.proof.search.process.path_weights import closed_form
from exactbnp.proof.statement import Statement
from exactbnp.proof.sympy_output import to_sympy


def _described(tag: Tag, place: int) -> str:
    which = f"a species of weight w{place}" if tag.is_there else "a species still to be found"
    gain = f" that gains exactly g{place} draws" if tag.has_gain else ""
    worth = [
        f"its {what}" + f" to the power {power}" * (power > 1)
        for what, power in (("share", tag.power), ("size", tag.size_power))
        if power
    ]
    return f"{which}{gain}" + (f", weighted by {' and '.join(worth)}" if worth else "")


class _Teacher:
    def __init__(self, statement: Statement) -> None:
        assert isinstance(statement.claim, ProcessClaim)
        self.statement, self.claim = statement, statement.claim
        self.written_out = self.claim.means.written_out(self.claim.sides[0])
        used = dict.fromkeys(node.head for node in ex.walk(self.written_out) if isinstance(node, ex.Call))
        self.tags = [self.claim.means.tags[name] for name in used if name in self.claim.means.tags]
        # Those that only a recurrence calls come last.
        self.names = {
            name: f"W{place}"
            for place, name in enumerate(
                dict.fromkeys([*(paths(t, {}).head for t in self.tags), *self.claim.means.tags]), 1
            )
        }

    def math(self, expr: Expr) -> sympy.Expr:
        def short(node: Expr) -> Expr | None:
            if not (isinstance(node, ex.Call) and node.head in self.names):
                return None
            return ex.call(self.names[node.head], *node.args[:3], *node.args[4:])

        return to_sympy(
            ex.rewrite(without_defaults(expr, self.claim.theory.declarations), short), self.statement.symbols
        )

    def text(self, formula: str) -> sympy.Expr:
        return self.math(ex.substitute(parse(formula), {"alpha": self.claim.alpha}))

    def steps(self, formula: sympy.Expr) -> Iterator[Step]:
        source = self._source()
        if self.tags:
            yield Step(
                "By the prediction rule, the next draw joins a given species of size {} with chance {}, and is new with "
                "chance {}. Along a path of draws all {} cancel but the first and the last. What is left is a weight: {} "
                "for each draw that joins a species, and 1 for each that is new.",
                tuple(
                    map(
                        self.text, ("i", "(i - alpha)*V(n + 1, j)/V(n, j)", "V(n + 1, j + 1)/V(n, j)", "V", "i - alpha")
                    )
                ),
            )
        for tags in self.tags:
            yield from self._of_tags(tags)
        if self.tags:
            sentence = "Choose the species to follow in every way, and add up over the number of species at the end:"
            yield Step(sentence, equal=(source, self.math(self.written_out)))
            sums = (
                "Equation (5) closes the sums over Stirling numbers. "
                if not formula.has(self.text("S(m, l, alpha)").func)
                else ""
            )
        else:
            sums = ""
        sentence = f"{sums}The counts add up to {{}}, and the sizes to {{}}. The checker confirms, for every sample:"
        yield Step(sentence, (self.text("j"), self.text("n")), (source, formula))

    def _source(self) -> sympy.Expr:
        def comparison(node: Expr) -> Expr | None:
            is_event = isinstance(node, ex.Call) and node.head[0] in "<>=!"
            return ex.Symbol(show(node)) if is_event else None

        events = {show(node): node for node in ex.walk(self.claim.sides[0]) if comparison(node)}
        relations = {
            sympy.Symbol(text): sympy.Rel(
                *map(self.math, node.args), "==" if node.head == "=" else node.head, evaluate=False
            )
            for text, node in events.items()
            if isinstance(node, ex.Call)
        }
        return self.math(ex.rewrite(self.claim.sides[0], comparison)).xreplace(relations)

    def _of_tags(self, tags: Tags) -> Iterator[Step]:
        def in_the_claim(expr: Expr) -> sympy.Expr:
            return self.math(ex.substitute(expr, {"alpha": self.claim.alpha}))

        weights = in_the_claim(paths(tags, {}))
        after = (
            ex.multiply(parse(draw.weight), paths(draw.tags, {name: parse(x) for name, x in draw.moved.items()}))
            for draw in first_draws(tags)
        )
        followed = "; and ".join(map(_described, tags, range(len(tags)))) or "no species"
        yield Step(
            f"Follow {followed}. The other species have weight {{}} between them. Let {{}} be the weight of all paths of "
            "{} draws that find {} new species. By what the first draw does,",
            (sympy.Symbol("r"), weights, sympy.Symbol("m"), sympy.Symbol("l")),
            (weights, in_the_claim(ex.add(*after))),
        )
        yield Step("By induction on {},", (sympy.Symbol("m"),), (weights, in_the_claim(closed_form(tags))))


def steps_of(statement: Statement, formula: sympy.Expr) -> Steps:
    """`formula` is the statement's right side, as the user receives it."""
    return Steps(list(_Teacher(statement).steps(formula)))
