"""One label from several raters, and the audit of it."""
