"""Admit a function that a claim or a certificate declares, if it is well defined. Trusted."""

import re
from math import inf

from exactbnp.errors import InputError
from exactbnp.proof.kernel import expression as ex
from exactbnp.proof.kernel.budget import Stuck, require
from exactbnp.proof.kernel.conditions import poles
from exactbnp.proof.kernel.goal import Goal
from exactbnp.proof.kernel.names import is_name, refuse_look_alikes
from exactbnp.proof.kernel.parser import RESERVED
from exactbnp.proof.kernel.rational import Ring
from exactbnp.proof.kernel.region import Region, Unsettled
from exactbnp.proof.kernel.sequences import Declaration
from exactbnp.proof.kernel.theory import Equation, Function, Theory

MAX_FUNCTIONS = 200
MAX_CASES = 12
_ARGUMENT = r"\w{1,60}(=\w{1,60})?"


def declare(declaration: Declaration, theory: Theory, beside: Ring) -> None:
    """Add it to the theory. Raises InputError, with the reason, if it might not define one value at each point."""
    name, arguments = declaration.name, [argument for argument, _ in declaration.arguments]
    try:
        require(bool(re.fullmatch(rf"\w+\({_ARGUMENT}(, {_ARGUMENT})*\)", declaration.head)), "its head is malformed")
        require(
            all(map(is_name, (name, *arguments))) and len(set(arguments)) == len(arguments),
            "its names are not distinct names",
        )
        defaults = (default for _, default in declaration.arguments if default)
        require(
            all(is_name(word) or re.fullmatch("[0-9]+", word) for word in defaults),
            "a default is a name or a whole number",
        )
        require(set(declaration.integers) <= set(arguments), "its integers are not among its arguments")
        # Only V may be given a meaning. No other declaration can have used it before, as it must come first.
        is_prior = name == "V" and theory.functions == Theory().functions
        require(is_prior or name not in (*theory.functions, *RESERVED), "that name is taken")
        require(len(theory.functions) < MAX_FUNCTIONS and len(declaration.cases) <= MAX_CASES, "there are too many")
        refuse_look_alikes((*theory.functions, *RESERVED, name))
        function = Function(declaration, theory.declarations | {name: declaration})
        require(len(function.cases) >= len(declaration.cases), "a case comes after one that always applies")
        formulas = [part for case in function.cases for part in (case.value, *case.guards)]
        require(ex.free_names(ex.call("+", *formulas)) <= set(arguments), "it uses a name that is not an argument")
        # Conditions are read before any value is, so they must have no pole and must not rest on the function itself.
        guards = ex.call("+", *(guard for case in function.cases for guard in case.guards))
        is_plain = ex.free_names(guards) <= set(declaration.integers)
        require(
            is_plain and not any(ex.is_call(node, name, *theory.functions) for node in ex.walk(guards)),
            "a condition is not affine in its integers",
        )
        refuse_look_alikes((*arguments, *ex.indices(ex.call("+", *formulas))))
        ring = beside.relative(declaration.integers, tuple(a for a in arguments if a not in declaration.integers))
        theory.functions[name] = _checked(function, ring, theory)
    except Stuck as problem:
        raise InputError(f"{name[:40]!a} is not shown to be well defined: {problem}") from None


def _checked(function: Function, ring: Ring, theory: Theory) -> Function:
    name = function.declaration.name
    trial = Theory(theory.functions | {name: function})
    goals = [goal for case in function.cases for goal in _where_it_applies(case, ring, trial)]
    has_poles = any(poles(goal.expr, goal) for goal in goals)
    trial.functions[name] = function = Function(function.declaration, function.known, has_poles)
    # A function that does not call itself is an abbreviation, which is looked at wherever it is used.
    for goal in goals if function.is_recursive else ():
        _require_defined(goal)
        for path, node in ex.paths(goal.expr):
            if ex.is_call(node, name):
                require(_steps_down(function, goal.part(path)), "a call may not be nearer to an end than its caller")
    return function


def _where_it_applies(case: Equation, ring: Ring, theory: Theory) -> list[Goal]:
    goal = Goal.on(case.value, ring, case.guards, theory)
    regions: list[Region] = [goal.region]
    for guards in case.earlier:
        forms = list(map(goal.unsolved.integer, guards))
        regions = [r.where(*forms[:i], -form - 1) for r in regions for i, form in enumerate(forms)]
        regions = [region for region in regions if not region.is_empty]
    return [goal.about(case.value, region) for region in regions if not region.is_empty]


def _require_defined(goal: Goal, splits: int = 8) -> None:
    try:
        if not goal.region.is_empty:
            goal.scope.require_defined(goal.expr)
    except Unsettled as sign:
        require(splits > 0 and sign.form.names <= set(goal.ring.variables), "a case may be undefined")
        for side in (sign.form, -sign.form - 1):
            _require_defined(goal.within(goal.region.where(side)), splits - 1)


def _steps_down(function: Function, call: Goal) -> bool:
    """Whether one integer falls and is bounded below, while none before it rises. No chain of such calls is endless."""
    for place in function.integer_places:
        argument = call.ring.symbols[function.arguments[place]]
        drop = argument - call.unsolved.integer(ex.children(call.expr)[place])
        if call.region.implies(drop - 1) and call.region.minimum(argument) > -inf:
            return True
        if not call.region.implies(drop):
            break
    return False
