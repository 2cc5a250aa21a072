"""The user's own project: its settings, its environment, its code, and what it uses."""
