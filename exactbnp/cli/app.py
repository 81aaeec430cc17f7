"""The `exactbnp` command: it finds its subcommands, and turns errors into exit statuses."""

import pkgutil
import sys
from collections.abc import Callable
from importlib import import_module
from typing import Annotated

import typer

from exactbnp.cli import commands
from exactbnp.cli.groups import with_groups_expanded
from exactbnp.errors import ExactBNPError, UndecidedError

BAD_INPUT, UNDECIDED = 2, 3
_HELP = ["-h", "--help"]


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"exactbnp {version('exactbnp')}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """Exact and provable Bayesian nonparametric species sampling.

    Exit status: 0 done or proved; 1 refuted, or a check failed; 2 bad input or past a limit; 3 undecided.

    \b
    Examples:
      exactbnp verify
      exactbnp discover naegleria_aerobic -m 250,500 -k 0..4
    """


def _only_described(command: Callable[..., None]) -> Callable[[], None]:
    def described() -> None: ...

    described.__doc__ = command.__doc__
    return described


def build(wanted: str = "") -> typer.Typer:
    """The application, with only the wanted command if there is one of that name."""
    app = typer.Typer(
        no_args_is_help=True,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": _HELP, "max_content_width": 110},
    )
    app.callback()(_root)
    names = [module.name for module in pkgutil.iter_modules(commands.__path__)]
    for name in [wanted] if wanted in names else names:
        command = import_module(f"{commands.__name__}.{name}").command
        # The list of commands needs none of their options, and looking some of them up loads the priors.
        app.command(name)(_only_described(command) if wanted in _HELP else with_groups_expanded(command))
    return app


def run(arguments: list[str]) -> int:
    """Run a command line and return its exit status."""
    try:
        build(arguments[0] if arguments else "")(arguments, prog_name="exactbnp")
    except ExactBNPError as error:
        undecided = isinstance(error, UndecidedError)
        print(f"exactbnp: {'undecided' if undecided else 'error'}: {error}", file=sys.stderr)
        return UNDECIDED if undecided else BAD_INPUT
    except SystemExit as stop:
        return int(stop.code or 0)
    return 0
