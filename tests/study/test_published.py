import re
from pathlib import Path

import exactbnp as eb
from exactbnp.study.fits import PAPER_METHODS
from exactbnp.study.settings import PAPER_SETTINGS

DOCS = Path(__file__).parents[2] / "docs"


def test_the_manual_quotes_a_whole_study_of_todays_design():
    study = eb.load_study(DOCS / "study.json")
    assert (study.settings, study.methods, study.sizes) == (PAPER_SETTINGS, PAPER_METHODS, [1000, 10000])
    assert {(cell.fits, cell.failed) for cell in study.cells} == {(100, 0)}
    quoted = re.findall(
        r"^\| (\d+) \| `(\S+)` \| (\d+) ± (\d+) \| (\d+) \| (\S+) ± ", (DOCS / "study.md").read_text("utf-8"), re.M
    )
    columns = ("N", "method", "mean RMSE", "RMSE error", "root mean MSE")
    assert quoted == [
        (*(str(row[name]) for name in columns), f"{100 * row['coverage']:.1f}") for row in study.ranking().rows
    ]
