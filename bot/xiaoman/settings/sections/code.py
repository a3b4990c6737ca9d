from typing import Literal

from pydantic import Field

from xiaoman.settings.values import Section

Means = Literal["base", "local", "hybrid", "audit"]


class CodeSettings(Section):
    """Code mode's choice of models, and its limits on repairs and checks."""

    means: Means = "hybrid"
    repairs: int = Field(5, ge=0, le=20)
    """How often failed checks send her back before the task is rolled back."""
    check_seconds: int = Field(600, ge=1, le=1800)
    """The limit for each command of a check."""
