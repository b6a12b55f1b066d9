"""The engine's commands, and what every command shares."""
