"""Collectors and importers that write a market folder."""
