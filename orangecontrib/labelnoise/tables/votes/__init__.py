"""Tables of raters' votes."""
