"""Writes the formula book into docs/book/: a page for each section, and the certificate of each entry."""

import re
import shutil
from itertools import groupby
from pathlib import Path

import exactbnp as eb
from exactbnp.book.typesetting import condition
from exactbnp.output.proofs import save_certificate
from exactbnp.theorems.verdicts import side_conditions

FOLDER = Path(__file__).parents[1] / "book"
FAMILIES = {"pitman-yor": "Pitman-Yor", "dirichlet": "Dirichlet", "gnedin": "Gnedin"}
INTRODUCTION = (
    "A result about V or the process holds for every Gibbs prior, unless its title names a family. "
    "See the [notation](../formula-book.md#notation)."
)


def formulas(texts):
    return "; ".join(f"${condition(text)}$" for text in texts)


def worked_value(example):
    """In words, with the prior's parameters among the names of the point."""
    prior = [f"`{example.prior}`"] if example.prior else []
    sample = example.sample and sorted((k for k, c in example.sample.counts for _ in range(c)), reverse=True)
    sizes = [f"the sizes {', '.join(map(str, sample))}"] if sample else []
    names = {name: x for name, x in example.point.items() if not (example.prior and name in example.prior.parameters)}
    point = "$" + r",\ ".join(condition(f"{name} = {x}") for name, x in names.items()) + "$"
    return f"${example.value}$ for {'; '.join([*prior, *sizes, point])}"


def entry_text(name, entry, verdict):
    where = [*entry.hypotheses, *(text for text in side_conditions(verdict) if text != "V(n, j) != 0")]
    facts = {
        "Conditions": formulas(where) or "none",
        "Worked value": worked_value(entry.example),
        "Source": entry.source,
        "Name": f"`{name}`, with its {{download}}`certificate <certificates/{name}.json>`",
    }
    fields = "".join(f"- **{label}:** {text}\n" for label, text in facts.items() if text)
    family = f" ({FAMILIES[entry.prior]})" if entry.prior not in (None, "gibbs") else ""
    return f"## {entry.title}{family}\n\n$$\n{entry.latex}\n$$\n\n{fields}"


def write_pages(app):
    shutil.rmtree(FOLDER, ignore_errors=True)
    (FOLDER / "certificates").mkdir(parents=True)
    sections = groupby(eb.formula_book().items(), key=lambda pair: pair[1].section)
    for number, (section, entries) in enumerate(sections, 1):
        parts = [f"# {section}\n\n{INTRODUCTION}\n"]
        for name, entry in entries:
            verdict = entry.prove()
            if not verdict:
                raise RuntimeError(f"the entry {name} is not proved: {verdict}")
            save_certificate(verdict.certificate, FOLDER / "certificates" / f"{name}.json")
            parts.append(entry_text(name, entry, verdict))
        page = re.sub(r"\W+", "-", f"{number:02} {section.lower()}")
        (FOLDER / f"{page}.md").write_text("\n".join(parts), "utf-8")


def setup(app):
    app.connect("builder-inited", write_pages)
    return {"parallel_read_safe": True}
