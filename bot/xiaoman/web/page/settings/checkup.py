"""What `xiaoman doctor` finds."""

from xiaoman.diagnosis import Checkup, Finding
from xiaoman.phrases import Language


async def findings(language: Language) -> list[Finding]:
    return [finding async for finding in Checkup(language).findings()]
