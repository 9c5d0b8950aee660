"""The task protocol, shared parameters and errors."""
