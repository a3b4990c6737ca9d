"""Each channel's state, who she answers on it, and the code that pairs an account."""

import hmac
import math
import secrets
from typing import Literal

from aiohttp import web

from xiaoman.app import Service
from xiaoman.errors import UserError
from xiaoman.i18n import Language, say
from xiaoman.i18n.translation import translated
from xiaoman.messaging import pairing
from xiaoman.messaging.catalogue import BUILT_IN
from xiaoman.server.host import HOST
from xiaoman.server.page.settings.form import QQ_TOKEN_SALT
from xiaoman_harness.clock import Clock
from xiaoman_harness.messages import Json
from xiaoman_memory import sessions, values
from xiaoman_memory.database import Connection, Database
from xiaoman_memory.sessions import OWNER


async def status(service: Service, language: Language) -> Json:
    """A channel's state is None while it is off. `accounts` is the list that `/allow` shows."""
    access = service.access
    states: Json = dict.fromkeys(BUILT_IN) | {
        name: {
            "health": each.health,
            "reason": translated(language, each.reason),
            "owners": access.listed(name, OWNER),
        }
        for name, each in service.connections.items()
        if name in BUILT_IN
    }
    accounts = [
        {"channel": channel, "id": id, "verdict": verdict}
        for channel in access.channels
        for id, verdict in (await _verdicts(service, channel)).items()
    ]
    return states | {"accounts": accounts}


async def pair(database: Database, clock: Clock, language: Language, renew: bool = False) -> Json:
    def offer(db: Connection, now: float) -> tuple[str, float]:
        if not sessions.preferences(db, OWNER).language:  # a code tells her no language
            sessions.set_language(db, OWNER, language)
        return pairing.current_code(db, now, renew)

    code, seconds = await database.write(offer, clock.now().timestamp())
    return {"code": code, "minutes": math.ceil(seconds / 60), "seconds": seconds}


async def qq_token(service: Service, request: web.Request) -> str | None:
    """The token to give NapCat, which stays the same until QQ is turned off.

    It is derived, so that no key is in the database. None once it works, or if another is set.
    """

    def salt(db: Connection) -> str:
        if not (stored := values.get(db, *QQ_TOKEN_SALT)):
            values.put(db, *QQ_TOKEN_SALT, stored := secrets.token_hex(16))
        return stored

    key = request.app[HOST].address.token.encode()
    token = hmac.new(key, (await service.database.write(salt)).encode(), "sha256").hexdigest()[:32]
    if not (qq := service.connections.get("qq")):
        return token
    saved = service.settings.qq.token
    return token if saved and saved.get_secret_value() == token and not qq.up.is_set() else None


async def unpair(service: Service, language: Language, channel: str, id: str) -> None:
    await service.accounts.editor.unpair(channel, id, language)


async def decide(
    service: Service,
    language: Language,
    channel: str,
    id: str,
    verdict: Literal["allowed", "blocked"] | None,
    seen: str,
) -> None:
    """Allows, blocks or unblocks an account whose verdict is still the one `seen`."""
    is_known = channel in service.access.channels
    if not is_known or (await _verdicts(service, channel)).get(id) != seen:
        raise UserError(say(language, "settings.stale"))
    await service.accounts.editor.decide(channel, id, verdict, language)


async def _verdicts(service: Service, channel: str) -> dict[str, str]:
    """For an account that has none yet, the kind of its request."""
    asking = {id: kind for its, id, kind in await service.requests.waiting() if its == channel}
    return asking | service.access.accounts(channel)
