"""The columns that an audit reads and writes."""
