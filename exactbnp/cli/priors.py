"""The prior on the command line: `--prior`, and a flag for each parameter that some family declares."""

import inspect
from typing import TYPE_CHECKING, Annotated

import typer

from exactbnp.cli.groups import Group
from exactbnp.errors import InputError

if TYPE_CHECKING:
    from exactbnp.families import Family
    from exactbnp.priors.base import Prior


def _listed(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


class PriorOptions(Group):
    """`parameters` has the flags that were given, as text."""

    def __init__(self, prior: str | None = None, **flags: str | None) -> None:
        self.name = prior
        self.parameters = {name: text for name, text in flags.items() if text is not None}

    @classmethod
    def options(cls) -> list[inspect.Parameter]:
        from exactbnp.families import all_families

        families = all_families()
        text = (
            f"{', '.join(family.name for family in families)}; or a mixture, "
            "such as '1/2*dirichlet(1) + 1/2*dirichlet(theta=20)', or 'mfm(1, {2: 1/4, 5: 3/4})' for any table of N."
        )
        declared = {"prior": typer.Option("--prior", metavar="NAME", help=text, show_default=False)}
        for name in dict.fromkeys(name for family in families for name in family.parameters):
            uses: dict[str, list[str]] = {}
            flags = [name]
            for family in families:
                if name in family.parameters:
                    uses.setdefault(family.parameters[name].help, []).append(family.name)
                    flags += family.parameters[name].aliases
            text = " ".join(f"For {_listed(names)}: {help}." for help, names in uses.items())
            spellings = [f"--{flag.replace('_', '-')}" for flag in dict.fromkeys(flags)]
            declared[name] = typer.Option(*spellings, metavar="NUMBER", help=text, show_default=False)
        return [
            inspect.Parameter(
                name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[str | None, option]
            )
            for name, option in declared.items()
        ]

    @property
    def is_written_out(self) -> bool:
        """Whether --prior has the parameters in it, as a mixture does."""
        return "(" in (self.name or "")

    @property
    def family(self) -> "Family":
        from exactbnp.families import DEFAULT_FAMILY, family_named

        if self.is_written_out:
            raise InputError("here --prior takes the name of a family, and parameters go in their own flags")
        return family_named(DEFAULT_FAMILY if self.name is None else self.name, "--prior")

    def given(self) -> "Prior | None":
        """The prior that the options describe, or None if no parameter was given."""
        if self.is_written_out:
            from exactbnp.priors.text import read_prior

            if self.parameters:
                raise InputError(f"--{min(self.parameters)} does not apply, because --prior has its own parameters")
            return read_prior(self.name or "")
        family = self.family
        if not self.parameters:
            return None
        takes = f"--prior {family.name} takes {_listed([f'--{name}' for name in family.parameters])}"
        for name in self.parameters.keys() - family.parameters.keys():
            raise InputError(f"--{name} does not apply: {takes}")
        for name in family.parameters:
            if name not in self.parameters and name not in family.defaults:
                raise InputError(f"--{name} is missing: {takes}")
        return family.make(**self.parameters)
