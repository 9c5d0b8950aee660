"""The LLM benchmark for peak forecasts."""
