"""Whether a reranker drives failure to zero, how fast, and what breaks it."""
