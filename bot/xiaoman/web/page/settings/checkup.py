"""What `xiaoman doctor` finds."""

from xiaoman.diagnosis import Finding, examine


async def findings() -> list[Finding]:
    return [finding async for finding in examine()]
