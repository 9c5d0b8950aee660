"""The HTML report and the style of its figures."""
