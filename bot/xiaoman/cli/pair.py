"""`xiaoman pair`"""

import time

from xiaoman.channels import pairing
from xiaoman.cli.shared import print_json
from xiaoman.settings import Settings
from xiaoman.storage import database_of


async def offer_code(settings: Settings, as_json: bool) -> None:
    async with database_of(settings.home) as database:
        code = await database.write(pairing.new_code, time.time())
    if as_json:
        print_json({"code": code, "minutes": pairing.MINUTES})
    else:
        print(code)
        print(f"Send her this code in a private chat within {pairing.MINUTES} minutes.")
        print("The account that sends it becomes you, so show it to no one.")
