"""Sphinx's settings. `make docs` builds the README, the changelog and these pages into build/docs."""

import rosenblatt

project = "Rosenblatt"
release = rosenblatt.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]

# The source folder is the repository's root, so that links between pages work there and in the built manual alike.
root_doc = "docs/index"
include_patterns = ["README.md", "CHANGELOG.md", "docs/*.md"]
exclude_patterns = [".*", "build"]
myst_heading_anchors = 3

html_theme = "furo"
html_title = f"Rosenblatt {release}"
html_show_copyright = False
html_copy_source = False

default_role = "code"
autodoc_member_order = "bysource"
autodoc_typehints = "description"
autodoc_typehints_description_target = "documented_params"
napoleon_google_docstring = False
napoleon_use_ivar = True
napoleon_use_rtype = False
maximum_signature_line_length = 100
