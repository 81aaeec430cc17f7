"""From the arguments of `audit` to a problem, and the formula in our names."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from exactbnp.arithmetic.convert import is_sympy, one_or_more
from exactbnp.arithmetic.protocol import Statistic
from exactbnp.auditing.function_values import FunctionValues, arguments_of
from exactbnp.auditing.models import Priors, models_for
from exactbnp.auditing.problem import Problem, calls, follows
from exactbnp.errors import InputError
from exactbnp.proof.kernel import expression as ex
from exactbnp.proof.kernel.expression import Expr
from exactbnp.proof.kernel.names import NAME
from exactbnp.proof.statement import Formula, Texts, state, with_own_v
from exactbnp.quantities.catalogue import quantity_named
from exactbnp.quantities.declaration import Needs

# What the prior and the sample give to a Python function, besides numbers. A written formula has V and c.
_OBJECTS = {Needs.POSTERIOR: ("V", "c", "prior", "sample"), Needs.PRIOR: ("V", "prior"), Needs.ALPHA_AND_R: ()}
_TABLES = ("V", "c")


def posed(
    formula: "Formula | Callable[..., object]", name: Statistic, hypotheses: Texts, prior: Priors, sequences: Texts
) -> tuple[Problem, Expr | FunctionValues]:
    function = formula if callable(formula) and not is_sympy(formula) else None
    arguments, quantity = arguments_of(function) if function else {}, quantity_named(name)
    equations = tuple(one_or_more(sequences))
    if len(named := prior if isinstance(prior, list | tuple) else [prior]) == 1 and named[0]:
        (formula,), _ = with_own_v([formula], named[0])
    statement = state(
        "0" if function else formula, "0", quantity.indices, hypotheses, sequences=equations, always_counts=True
    )
    claim = statement.claim
    written = ex.add(claim.sides[0], *(each.difference for each in claim.relations))
    used = ex.free_names(written) | arguments.keys()

    mentioned = used.union(NAME.findall(quantity.statistic))
    speaks_of_a_sample = calls(written, "c") or not (
        mentioned.isdisjoint("mj") and {"c", "sample"}.isdisjoint(arguments)
    )
    if quantity.name == quantity.statistic and "n" in mentioned and not speaks_of_a_sample:
        quantity = quantity_named(name, has_sample=False)
    problem = Problem(quantity, models_for(quantity, prior, used), (), equations=equations, theory=claim.theory)

    ours = _our_names(used, problem.names, problem.models.aliases | dict(quantity.index_aliases))
    objects = [each for each in _OBJECTS[quantity.needs] if function or each in _TABLES]
    passed = {theirs: ours[theirs] for theirs in arguments if ours[theirs] in (*problem.names, *objects)}
    unknown = [theirs for theirs in ex.free_names(written) if ours[theirs] not in problem.names]
    unknown += [head for head in _TABLES if head not in objects and calls(written, head)]
    # An argument with a default that we do not know, such as digits=None, is left alone.
    unknown += [theirs for theirs, required in arguments.items() if required and theirs not in passed]
    if unknown:
        names = ", ".join([*problem.names, *objects])
        raise InputError(f"{min(unknown)} has no meaning in {problem}; the names are {names}")

    stated = [NAME.sub(lambda word: ours.get(word[0], word[0]), text) for text in claim.hypotheses]
    # A parameter with a default stays at it unless the formula speaks of it.
    defaults = {} if "prior" in passed else problem.models.family.defaults
    stated += [f"{name} = {value}" for name, value in defaults.items() if name not in ours.values()]
    stated += [bound for bound in quantity.support if not follows(bound, problem.integers, stated)]
    symbols = {ours.get(theirs, theirs): symbol for theirs, symbol in statement.symbols.items()}
    problem = replace(problem, hypotheses=tuple(stated), symbols=symbols)
    if function:
        return problem, FunctionValues(function, passed)
    return problem, ex.substitute(claim.sides[0], {old: ex.Symbol(new) for old, new in ours.items() if old != new})


def _our_names(used: set[str], names: tuple[str, ...], aliases: Mapping[str, str]) -> dict[str, str]:
    """An alias stands for a name only if it has no meaning of its own, and nothing else stands for that name."""
    ours = {name: name for name in used}
    for alias, name in aliases.items():
        if alias in used and alias not in names and name not in ours.values():
            ours[alias] = name
    return ours
