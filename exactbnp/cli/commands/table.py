"""exactbnp table"""

import inspect
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

import exactbnp as eb
from exactbnp.cli import data as data_options
from exactbnp.cli import options
from exactbnp.cli.groups import Group
from exactbnp.cli.priors import PriorOptions
from exactbnp.errors import InputError
from exactbnp.output.report import Format


def _option(flag: str, text: str, metavar: str = "LIST") -> Any:
    return typer.Option(*flag.split(), help=text, metavar=metavar, show_default=False)


def _listed(text: str) -> list[str]:
    """Values are separated by the commas that stand outside all parentheses."""
    values = [""]
    for part in text.split(","):
        values[-1] += part
        if values[-1].count("(") > values[-1].count(")"):
            values[-1] += ","
        else:
            values.append("")
    return values if values[-1] else values[:-1]


@dataclass(frozen=True)
class QuantityArgument(Group):
    quantity: str

    @classmethod
    def options(cls) -> list[inspect.Parameter]:
        from exactbnp.quantities.catalogue import quantity_help

        argument = Annotated[str, typer.Argument(metavar="QUANTITY", help=quantity_help())]
        return [inspect.Parameter("quantity", inspect.Parameter.KEYWORD_ONLY, annotation=argument)]


def command(
    *,
    named: QuantityArgument,
    data: Annotated[str | None, typer.Argument(metavar="[DATA]", help="A file, - or a bundled data set.")] = None,
    n: Annotated[list[str] | None, _option("-n --n", "Individuals, or the Stirling row: 1..50, or 10,100,1e3.")] = None,
    j: Annotated[list[str] | None, _option("-j --j", "Species; by default all.")] = None,
    m: Annotated[list[str] | None, _option("-m --m", "Further draws.")] = None,
    k: Annotated[list[str] | None, _option("-k --k", "Frequency, or the Stirling column; by default all.")] = None,
    l: Annotated[list[str] | None, _option("-l --l", "New species; by default all.")] = None,
    s: Annotated[list[str] | None, _option("-s --s", "The order of a moment.")] = None,
    prior: PriorOptions,
    r: Annotated[str | None, _option("-r --r", "The non-central shift, for stirling.", "NUMBER")] = None,
    binary_parameters: Annotated[
        bool, typer.Option("--binary-parameters", help="Round each parameter to a double first.")
    ] = False,
    exact: options.ExactOption = False,
    digits: options.DigitsOption = None,
    double: Annotated[bool, typer.Option("--double", help="Print correctly rounded doubles.")] = False,
    log: Annotated[bool, typer.Option("--log", help="Add natural logarithms; with --grade, expect them.")] = False,
    form: Annotated[
        Format | None, typer.Option("--format", case_sensitive=False, help="By default, by the suffix of --output.")
    ] = None,
    output: Annotated[Path | None, _option("-o --output", "Write a .json, .csv or .tex file.", "FILE")] = None,
    grade: Annotated[
        str | None, _option("--grade", "Count the correct digits of the values in a file.", "FILE")
    ] = None,
    column: Annotated[str | None, _option("--column", "With --grade: the column of values.", "NAME")] = None,
    header: Annotated[str | None, _option("--header", "With --grade: column names, if it has none.", "NAMES")] = None,
    require: Annotated[int | None, _option("--require", "With --grade: fail below D correct digits.", "D")] = None,
    reading: data_options.DataOptions,
) -> None:
    """Write reference values over a grid, or grade another program's values. Parameters may be lists too.

    \b
    Examples:
      exactbnp table stirling --alpha 1/2 -n 0..4 --exact
      exactbnp table species-law --alpha 0.25,0.8 --theta 1.2 -n 500 --double --log -o law.csv
      exactbnp table discovery tomato_flower --alpha 0.612 --theta 741 -m 0,517 -k 0..2 --digits 30
      exactbnp table species-law --grade law.csv --column log --require 12
    """
    from exactbnp.output.atomic import replacing
    from exactbnp.tables.table import format_of

    quantity, indices = named.quantity, {"n": n, "j": j, "m": m, "k": k, "l": l, "s": s}
    parameters = {**prior.parameters, "r": r}
    arguments: dict[str, Any] = {
        **{name: options.whole_numbers(text, name) for name, text in indices.items() if text is not None},
        **{name: _listed(text) for name, text in parameters.items() if text is not None},
        "prior": prior.given() if prior.is_written_out else prior.name,
        "log": log,
        "binary_parameters": binary_parameters,
    }
    form = form or (Format.TABLE if output is None else format_of(output))
    for source in (grade, data):
        if output is not None and source is not None and output.resolve() == Path(source).resolve():
            raise InputError(f"--output would overwrite the input file {source}")
    if data is not None:
        loaded = data_options.load(data, reading)
        if len(loaded.samples) > 1:
            raise InputError(f"a table is for one sample, and {data} has {len(loaded.samples)}; use --site or --pool")
        (arguments["sample"],) = loaded.samples.values()
        sys.stderr.writelines(f"{note}\n" for note in loaded.notes)

    if grade is None:
        if (column, header, require) != (None, None, None):
            raise InputError("--column, --header and --require apply only with --grade")
        if double and (exact or digits is not None):
            raise InputError("--double, --exact and --digits exclude each other")
        digits = None if double else options.chosen_digits(exact, digits)
        table = eb.reference_table(quantity, digits=digits, double=double, **arguments)
        table.write(form, sys.stdout) if output is None else table.save(output, form)
        return
    if exact or double or digits is not None:
        raise InputError("--exact, --digits and --double do not apply with --grade")
    grades = eb.grade(grade, quantity, column=column, header=header, **arguments)
    if output is None:
        options.emit(grades.report(), form)
    else:
        with replacing(output) as draft, draft.open("w", encoding="utf-8") as out:
            grades.report().write(form, out)
    if require is not None and grades.worst.correct_digits < require:
        print(f"exactbnp: line {grades.worst.line} has fewer than {require} correct digits", file=sys.stderr)
        raise typer.Exit(1)
