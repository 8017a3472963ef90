"""The jobs that users do on a table: find, check, mend, score."""
