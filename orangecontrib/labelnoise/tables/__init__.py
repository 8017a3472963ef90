"""From Orange tables to arrays and back. Input is validated here, once."""
