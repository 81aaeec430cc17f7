"""The `exactbnp` command: it finds its subcommands, and turns errors into exit statuses."""

import os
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

    Exit status: 0 done or proved; 1 refuted, or a check failed; 2 bad input, past a limit or any other
    trouble; 3 undecided.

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
    """Run a command line and return its exit status. A failure that nobody foresaw is raised."""
    try:
        # On its own, typer would end with status 1 after several kinds of failure.
        status = build(arguments[0] if arguments else "")(arguments, prog_name="exactbnp", standalone_mode=False)
    except ExactBNPError as error:
        undecided = isinstance(error, UndecidedError)
        print(f"exactbnp: {'undecided' if undecided else 'error'}: {error}", file=sys.stderr)
        return UNDECIDED if undecided else BAD_INPUT
    except SystemExit as stop:
        if "_EXACTBNP_COMPLETE" in os.environ and not stop.code:  # the shell asked for completions, and has them
            return 0
        raise stop.__context__ or stop from None  # typer exits on a broken pipe all the same
    except Exception as error:
        # A usage error. Its class is click's in older versions of typer, and a private one in newer ones.
        if not (hasattr(error, "format_message") and hasattr(error, "show")):
            raise
        error.show()
        return BAD_INPUT
    return int(status or 0)
