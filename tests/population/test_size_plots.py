import pytest
from matplotlib.figure import Figure

import exactbnp as eb
from exactbnp.plots.canvas import plain


def test_any_part_of_a_figure_saves_the_whole(tmp_path):
    figure = Figure(figsize=(2, 1))
    inner = figure.subfigures(1, 2)[0].subfigures(2, 1)[1]
    grid = inner.subplots(1, 2)
    for number, part in enumerate([figure, inner, grid[0], grid]):
        eb.plots.save(part, tmp_path / f"{number}.png")
    assert len({file.read_bytes() for file in tmp_path.iterdir()}) == 1
    with pytest.raises(eb.InputError, match="cannot save a str"):
        eb.plots.save("figure", tmp_path / "text.png")


def test_any_label_becomes_text():
    assert [plain(label) for label in (2019, 0, 1.5, "$5", None)] == ["2019", "0", "1.5", r"\$5", None]
