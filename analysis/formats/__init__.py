"""The outputs of evaluation tools. Each format is one adapter, listed in `registry`."""
