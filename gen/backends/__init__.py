"""Language models behind one interface: transformers, vLLM, or a server."""
