"""One model a file. `params.yaml` names a model by its file."""
