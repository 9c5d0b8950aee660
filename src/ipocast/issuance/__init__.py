"""How many IPOs will price in each of the next four weeks."""
