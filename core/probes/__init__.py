"""Which words matter: ask again with one thing changed, through the one engine."""
