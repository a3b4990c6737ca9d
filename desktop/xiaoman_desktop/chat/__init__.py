"""The chat panel: the one conversation, wherever it took place."""
