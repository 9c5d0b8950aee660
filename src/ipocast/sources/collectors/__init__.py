"""Collectors that build a US market folder from public services."""
