import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent))

project = "Orange3-LabelNoise"
extensions = ["myst_parser", "reference"]
myst_heading_anchors = 4
html_title = project
html_show_copyright = False
html_copy_source = False
# Orange's help window is narrow.
html_theme_options = {"nosidebar": True, "page_width": "auto", "show_relbar_bottom": True}
