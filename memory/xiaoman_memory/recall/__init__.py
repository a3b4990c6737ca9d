"""Finding the memories that a few lines of conversation call for, with no model call."""
