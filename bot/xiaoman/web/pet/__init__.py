"""The WebSocket of the desktop pet. The frames are listed in docs/api.md."""
