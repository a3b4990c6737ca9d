"""The agent loop. It knows no character, channel or database."""
