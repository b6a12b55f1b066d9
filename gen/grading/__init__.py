"""From a generated text to its answer and its label."""
