"""The forecast before pricing, and with whatever inputs are at hand."""
