"""The manual as a site: `sphinx-build -W -c docs . site`, from the top of the repository.

The whole repository is the source folder, so that a relative link works both in the site and on a code host.
"""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent / "site"))

project = html_title = "exactbnp"
copyright = "The exactbnp developers"

extensions = [
    "myst_nb",
    "sphinx.ext.autodoc",
    "sphinx.ext.autosummary",
    "sphinx.ext.napoleon",
    "sphinx_copybutton",
    "sphinx-mathjax-offline",  # so formulas show without a network
    "generated_pages",
    "book_pages",
]
root_doc = "docs/index"
include_patterns = ["docs/**", "notebooks/*.ipynb", "benchmarks/README.md", "CHANGELOG.md"]
exclude_patterns = [".*", "site", "**/.ipynb_checkpoints"]

smartquotes = False  # it would turn the -- of an option into a dash
myst_enable_extensions = ["dollarmath"]
myst_dmath_double_inline = True
myst_heading_anchors = 3
# The tests run the notebooks; the site shows their stored outputs.
nb_execution_mode = "off"
nb_render_markdown_format = "myst"  # the steps of a derivation have formulas

default_role = "py:obj"
autodoc_typehints = "none"  # the docstrings give the types in words
autodoc_member_order = "bysource"
autosummary_generate = False
napoleon_google_docstring = False
napoleon_use_ivar = True
napoleon_use_rtype = False
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_static_path = ["site/style.css"]
html_css_files = ["style.css"]
html_extra_path = ["site/index.html"]
copybutton_prompt_text = r">>> |\.\.\. |\$ "
copybutton_prompt_is_regexp = True
copybutton_line_continuation_character = "\\"
