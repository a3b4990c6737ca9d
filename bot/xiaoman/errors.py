class UserError(Exception):
    """Something that the user can mend. Its text names the cause and the next step."""
