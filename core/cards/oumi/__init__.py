"""Oumi judges: their configs, their prompts, and the replies that those ask for."""
