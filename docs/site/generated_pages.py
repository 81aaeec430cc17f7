"""Writes the pages that come from the code, into docs/api/: the Python reference by topic, and the commands' help."""

import contextlib
import inspect
import io
import re
from pathlib import Path

import exactbnp as eb
from exactbnp.cli.app import build, run

FOLDER = Path(__file__).parents[1] / "api"
# A public name goes under the topic of the part of the package that defines it.
TOPICS = {
    "Samples and data": ["sample", "reading", "datasets"],
    "Forecasts": ["forecasting"],
    "Priors": ["priors", "families"],
    "Posteriors": ["posterior", "formulas"],
    "Fitting": ["fitting"],
    "Population size": ["population", "study"],
    "Stirling numbers": ["combinatorics", "conventions"],
    "Proofs and audits": ["proof", "theorems", "auditing", "note", "book"],
    "Reference tables": ["quantities", "tables"],
    "Numbers, reports and errors": ["arithmetic", "output", "errors"],
    "Figures": ["plots"],
}


def public_objects():
    """Each public function and class, by its full name."""
    for name in eb.__all__:
        thing = getattr(eb, name)
        if inspect.ismodule(thing):
            for inner, member in inspect.getmembers(thing, callable):
                if not inner.startswith("_") and member.__module__.startswith(thing.__name__):
                    yield f"exactbnp.{name}.{inner}", member
        else:
            yield f"exactbnp.{name}", thing


def foreign_bases(cls):
    return [base.__name__ for base in cls.__mro__ if not base.__module__.startswith("exactbnp")]


def entry(name, thing, public):
    """A class lists its members, and those that it inherits from a class of ours with no entry of its own."""
    if not inspect.isclass(thing):
        return f".. autofunction:: {name}\n"
    if "Basic" in foreign_bases(thing):  # a sympy function, whose methods are sympy's
        return f".. autoclass:: {name}\n"
    documented = [base.__name__ for base in thing.__mro__[1:] if base in public]
    bases = "   :show-inheritance:\n" if documented else f"   :inherited-members: {', '.join(foreign_bases(thing))}\n"
    return f".. autoclass:: {name}\n   :members:\n{bases}"


def topic_page(title, objects, public):
    summary = "".join(f"   {name.removeprefix('exactbnp.')}\n" for name in objects)
    entries = "\n".join(entry(name, thing, public) for name, thing in objects.items())
    heading = f"{title}\n{'=' * len(title)}\n\n.. currentmodule:: exactbnp\n"
    return f"{heading}\n.. autosummary::\n   :signatures: none\n\n{summary}\n{entries}"


def commands_page():
    sections = ["# Commands\n"]
    for command in build().registered_commands:
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            run([command.name, "--help"])
        sections.append(f"## {command.name}\n\n```text\n{printed.getvalue()}```\n")
    return "\n".join(sections)


def write_pages(app):
    topic_of = {part: title for title, parts in TOPICS.items() for part in parts}
    by_topic = {title: {} for title in TOPICS}
    everything = dict(sorted(public_objects(), key=lambda pair: inspect.isclass(pair[1])))  # functions first
    for name, thing in everything.items():
        by_topic[topic_of[thing.__module__.split(".")[1]]][name] = thing
    pages = {"commands.md": commands_page()}
    for title, objects in by_topic.items():
        pages[re.sub(r"\W+", "-", title.lower()) + ".rst"] = topic_page(title, objects, list(everything.values()))
    listed = "".join(f"{name}\n" for name in pages if name.endswith(".rst"))
    pages["python.md"] = (
        f"# Python\n\nThe examples begin with `import exactbnp as eb`.\n\n```{{toctree}}\n{listed}```\n"
    )
    FOLDER.mkdir(exist_ok=True)
    for name, text in pages.items():
        (FOLDER / name).write_text(text, "utf-8")


def setup(app):
    app.connect("builder-inited", write_pages)
    return {"parallel_read_safe": True}
