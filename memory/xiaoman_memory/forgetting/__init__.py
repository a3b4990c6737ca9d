"""Removing a memory from every place where it could reach a prompt again."""
