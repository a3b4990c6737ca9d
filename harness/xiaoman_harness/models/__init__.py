"""Clients for language models, behind the one contract in `model`."""
