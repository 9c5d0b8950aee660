"""Thin commands. They import late, so that --help answers at once."""
