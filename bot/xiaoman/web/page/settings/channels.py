"""How each channel stands, and the code that links an account to the owner."""

from xiaoman.app import Service
from xiaoman.channels import pairing
from xiaoman.channels.catalogue import BUILT_IN
from xiaoman_harness.messages import Json


async def status(service: Service) -> Json:
    """None for a channel that is off."""
    return dict.fromkeys(BUILT_IN) | {
        name: {"health": link.health, "reason": link.reason, "owner": service.access.owner_on(name)}
        for name, link in service.links.items()
        if name in BUILT_IN
    }


async def pair(service: Service) -> Json:
    parts = service.parts
    code = await parts.database.write(pairing.new_code, parts.clock.now().timestamp())
    return {"code": code, "minutes": pairing.MINUTES}
