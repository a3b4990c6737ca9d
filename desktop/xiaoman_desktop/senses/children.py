import os


def environment() -> dict[str, str]:
    """For a program that we start: the session's variables, without her token and keys."""
    return {name: value for name, value in os.environ.items() if not name.startswith("XIAOMAN_")}
