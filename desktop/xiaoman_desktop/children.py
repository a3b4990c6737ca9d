"""What a program that the pet starts may know."""

import os
import re

SECRET = re.compile("XIAOMAN_|KEY$|TOKEN|SECRET|PASSWORD", re.IGNORECASE)


def environment() -> dict[str, str]:
    """The session's variables, without her settings and without anyone's keys."""
    return {name: value for name, value in os.environ.items() if not SECRET.search(name)}
