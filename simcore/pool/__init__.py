"""Pools of real candidates: the Pool type, its file, table reading, answers and similarity."""
