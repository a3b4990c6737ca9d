"""The wire formats of chat platforms, behind the one contract in `channel`."""
