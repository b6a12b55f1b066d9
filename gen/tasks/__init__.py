"""Task files, read as queries with their prompts and gold answers."""
