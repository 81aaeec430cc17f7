"""Options that are declared once, as a class, and taken by several commands."""

import functools
import inspect
from collections.abc import Callable
from typing import Any


class Group:
    """A command takes all the options of a group through one parameter of its type.

    A group is usually a dataclass whose fields are typer options.
    """

    @classmethod
    def options(cls) -> list[inspect.Parameter]:
        """The arguments of the constructor. A group that has to look them up overrides this."""
        return list(inspect.signature(cls).parameters.values())


def with_groups_expanded(command: Callable[..., None]) -> Callable[..., None]:
    """The command as typer wants it, with each option a parameter of its own."""
    parameters: list[inspect.Parameter] = []
    groups: dict[str, tuple[type[Group], list[str]]] = {}
    for name, parameter in inspect.signature(command).parameters.items():
        group = parameter.annotation
        if isinstance(group, type) and issubclass(group, Group):
            options = group.options()
            groups[name] = group, [option.name for option in options]
            parameters += options
        else:
            parameters.append(parameter)

    def expanded(**values: Any) -> None:
        filled = {name: group(**{key: values.pop(key) for key in keys}) for name, (group, keys) in groups.items()}
        command(**values, **filled)

    functools.update_wrapper(expanded, command, assigned=("__name__", "__doc__"))
    named = [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in parameters]
    expanded.__signature__ = inspect.Signature(named)  # type: ignore[attr-defined]
    return expanded
