import re
from itertools import pairwise
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

NOTEBOOKS = sorted((Path(__file__).parents[1] / "notebooks").glob("*.ipynb"))
each_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.name)


def execute(notebook, folder):
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": folder}}).execute()
    return notebook


def verdicts(notebook):
    """The text around a cell relies on these, and the site shows the stored ones."""
    results = [each for cell in notebook.cells for each in cell.get("outputs", []) if "data" in each]
    return re.findall(r"^\W*(proved|refuted|undecided)", "\n".join(r.data["text/plain"] for r in results), re.MULTILINE)


@each_notebook
def test_a_notebook_runs_on_the_public_interface(path):
    notebook = nbformat.read(path, as_version=4)
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert any(cell.outputs for cell in code), "store it with its outputs"
    assert not any(re.search(r"(from|import) exactbnp\.", cell.source) for cell in code)
    stored = verdicts(notebook)
    assert verdicts(execute(notebook, path.parent)) == stored


@each_notebook
def test_every_exercise_has_a_solution_in_code(path):
    cells = nbformat.read(path, as_version=4).cells
    [place] = [place for place, cell in enumerate(cells) if "## Exercises" in cell.source]
    exercises, solutions = re.findall(r"^(\d+)\. ", cells[place].source, re.MULTILINE), cells[place + 1 :]
    solved = [text.source for text, code in pairwise(solutions) if code.cell_type == "code" != text.cell_type]
    assert exercises
    assert [re.match(r"\*\*(\d+)\.", text)[1] for text in solved] == exercises
    assert [cell for cell in cells if "solution" in cell.metadata.get("tags", [])] == solutions


def test_results_display_briefly(tmp_path):
    cells = [
        "import exactbnp as eb; post = eb.PitmanYor(0.67, 46.3).given(eb.datasets.load('naegleria_aerobic'))",
        "post.discovery(5000, 0)",
        "post.discoveries(500, [0, 1])",
        "post.new_species_law(300)",
        "post.discovery_profile(300, digits=8)",
        "post.flp_comparison(300, [1])",
        "eb.stirling(4, 2, 0.5)",
    ]
    notebook = execute(nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells))), tmp_path)
    shown = [cell.outputs[0].data for cell in notebook.cells[1:]]
    assert all(len(text) < 3000 for data in shown for text in data.values())
    assert re.fullmatch(r"mpq\(\d+…\(\d+ digits\)…\d+,\d+…\(\d+ digits\)…\d+\) ≈ 0\.\d{10}", shown[0]["text/plain"])
    assert "<table>" in shown[2]["text/html"]
    assert shown[-1]["text/plain"] == "mpq(15,4)"
