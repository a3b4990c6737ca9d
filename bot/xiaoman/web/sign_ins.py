"""Signed-in browsers.

A browser gets a key of its own, which the page keeps in its origin's storage and sends as a bearer
token. A cookie would also go to every other port of the same host, and with forged requests.
"""

import hmac
import secrets

from xiaoman_harness.clock import Clock
from xiaoman_memory import values
from xiaoman_memory.database import Connection, Database

SCOPE, MOST_BROWSERS = "page.sign_ins", 50


class SignIns:
    def __init__(self, token: str, database: Database, clock: Clock) -> None:
        self._token, self._database, self._clock = token.encode(), database, clock
        self.links = OneTimeCodes(clock, seconds=600)
        self.tickets = OneTimeCodes(clock, seconds=30)
        """For WebSockets, to which a browser can add no header."""

    def is_token(self, given: str) -> bool:
        return hmac.compare_digest(given.encode(errors="replace"), self._token)

    async def knows(self, key: str) -> bool:
        return await self._database.read(values.get, SCOPE, self._seal(key)) is not None

    async def begin(self) -> str:
        key = secrets.token_urlsafe(32)
        await self._database.write(_remember, self._seal(key), self._clock.now().timestamp())
        return key

    async def end(self, key: str) -> None:
        await self._database.write(values.remove, SCOPE, self._seal(key))

    def _seal(self, key: str) -> str:
        """Made with the token, so that a new token ends every sign-in."""
        return hmac.new(self._token, key.encode(errors="replace"), "sha256").hexdigest()


class OneTimeCodes:
    def __init__(self, clock: Clock, seconds: int) -> None:
        self._clock, self.seconds = clock, seconds
        self._ends: dict[str, float] = {}

    def offer(self) -> str:
        code, now = secrets.token_urlsafe(24), self._clock.now().timestamp()
        self._ends = {old: end for old, end in self._ends.items() if end > now}
        self._ends[code] = now + self.seconds
        return code

    def redeem(self, code: str) -> bool:
        return self._ends.pop(code, 0) > self._clock.now().timestamp()


def _remember(db: Connection, seal: str, now: float) -> None:
    known = values.of_scope(db, SCOPE)
    for old in sorted(known, key=lambda each: -float(known[each]))[MOST_BROWSERS - 1 :]:
        values.remove(db, SCOPE, old)
    values.put(db, SCOPE, seal, str(now))
