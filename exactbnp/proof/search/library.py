"""The definitions and lemmas that a search has made, of which a certificate holds those that it uses."""

import json
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from exactbnp.proof.kernel import expression as ex
from exactbnp.proof.kernel.budget import Stuck, require
from exactbnp.proof.kernel.declaring import declare
from exactbnp.proof.kernel.expression import Expr
from exactbnp.proof.kernel.formula_text import show
from exactbnp.proof.kernel.goal import Goal
from exactbnp.proof.kernel.rules import Step, read_lemma
from exactbnp.proof.kernel.sequences import Declaration
from exactbnp.proof.search.chain import Abandoned, Chain, Route
from exactbnp.proof.search.regions import seems_true

if TYPE_CHECKING:
    from exactbnp.proof.search.double_sums import Telescoper

_MAX_NESTING = 5


def declaration_record(declaration: Declaration) -> Step:
    return {"head": declaration.head, "integers": list(declaration.integers), "cases": list(declaration.cases)}


class Library:
    """`equations` names, for each function, the lemmas that the normal form is to use for it."""

    def __init__(self, route: Route) -> None:
        self.route = route
        self.definitions: dict[str, Step] = {}
        self.lemmas: dict[str, Step] = {}
        self.equations: dict[str, list[str]] = {}
        # The statements that are being proved, and what became of those before: a name, or None.
        self.open: list[str] = []
        self._tried: dict[str, str | None] = {}
        # What is known of the sums that were taken out of a goal.
        self.names: dict[object, str] = {}
        self.values: dict[object, tuple[Expr, str] | None] = {}
        self.telescopers: dict[str, Telescoper | None] = {}
        self.kept_whole: set[str] = set()

    def define(self, beside: Goal, arguments: Sequence[str], integers: Sequence[str], body: Expr) -> str:
        """The name of a new function."""
        name = ex.fresh_name(f"F{len(self.definitions) + 1}", set(beside.theory.functions))
        declaration = Declaration(f"{name}({', '.join(arguments)})", tuple(integers), (show(body),))
        declare(declaration, beside.theory, beside.ring)
        self.definitions[name] = declaration_record(declaration)
        return name

    def lemma(
        self,
        beside: Goal,
        lhs: str,
        rhs: str,
        integers: Sequence[str],
        forms: Sequence[str],
        route: Route | None = None,
        is_a_guess: bool = True,
    ) -> str:
        """The name of a proved lemma, for the integers that make the forms nonnegative. Otherwise it raises Stuck."""
        statement = {"lhs": lhs, "rhs": rhs, "integers": list(integers), "forms": list(forms)}
        if (key := json.dumps(statement)) not in self._tried:
            require(key not in self.open and len(self.open) < _MAX_NESTING, "a lemma would rest on too many others")
            lemma, self.open = read_lemma(statement, beside), [*self.open, key]
            try:
                require(not is_a_guess or seems_true(lemma.goal), "a guess was wrong")
                proof = (route or self.route)(lemma.goal)
            except (Stuck, Abandoned):
                self._tried[key] = None
            else:
                self._tried[key] = name = f"L{len(self.lemmas) + 1}"
                beside.theory.lemmas[name] = lemma
                self.lemmas[name] = {"name": name, "statement": statement, "proof": proof}
            finally:
                self.open = self.open[:-1]
        if (found := self._tried[key]) is None:
            raise Stuck("a lemma could not be proved")
        return found

    def with_equations(self, goal: Goal) -> Chain | None:
        """Let the normal form use the equations of the functions in the goal, and of those that they lead to."""
        if not {name for name, lemmas in self.equations.items() if lemmas} - {e.function for e in goal.equations}:
            return None
        heads = {node.head for node in ex.walk(goal.expr) if isinstance(node, ex.Call)}
        for name in reversed(goal.theory.functions):
            if name in heads:
                values = [case.value for case in goal.theory.functions[name].cases]
                values += [goal.theory.lemmas[lemma].rhs for lemma in self.equations.get(name, ())]
                heads |= {node.head for node in ex.walk(ex.call("+", *values)) if isinstance(node, ex.Call)}
        heads -= {equation.function for equation in goal.equations}
        lemmas = [lemma for name, lemmas in self.equations.items() if name in heads for lemma in lemmas]
        return Chain(goal).then({"rule": "using", "lemmas": lemmas}) if lemmas else None

    def used_by(self, proof: Step) -> dict[str, list[Step]]:
        """The fields of a certificate."""
        text, kept = json.dumps(proof), {"lemmas": list[Step](), "definitions": list[Step]()}
        for field, records, mention in (("lemmas", self.lemmas, '"{}"'), ("definitions", self.definitions, r"\b{}\(")):
            for name, record in reversed(records.items()):
                if re.search(mention.format(name), text):
                    kept[field].insert(0, record)
                    text += json.dumps(record)
        return kept
