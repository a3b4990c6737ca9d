"""Many chats at once, through crashes and bad connections. `__main__.py` runs it."""
