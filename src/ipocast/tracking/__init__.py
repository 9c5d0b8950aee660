"""MLflow: runs, the registry and promotion."""
