"""Importers: from files that a user downloaded to the tables of a market folder."""
