"""A short-lived code that links the account which sends it to the owner."""

import json
import re
import secrets
import unicodedata

from xiaoman_harness.clock import CLOCK_ERROR_SECONDS
from xiaoman_harness.messages import Json
from xiaoman_memory import values
from xiaoman_memory.database import Connection

SCOPE, NAME = "pairing", "code"
MINUTES = 10
GUESSES_EACH, GUESSES_IN_ALL = 5, 50

CODE = re.compile(r"(?:/start |/pair )?(\d{4})[ -]?(\d{4})")
CODE_AT_END = re.compile(r"(?<!\d)(\d{4})[ -]?(\d{4})\Z")


def new_code(db: Connection, now: float) -> str:
    code = f"{secrets.randbelow(10**8):08}"
    offer = {"code": code, "until": now + MINUTES * 60, "guesses": []}
    values.put(db, SCOPE, NAME, json.dumps(offer))
    return code


def current_code(db: Connection, now: float, renew: bool) -> tuple[str, float]:
    """With its seconds left. It stays the same while it works: the owner may be typing it."""
    offer = json.loads(values.get(db, SCOPE, NAME) or "null")
    if renew or offer is None or "account" in offer or not _is_valid(offer, now):
        return new_code(db, now), MINUTES * 60
    return offer["code"], offer["until"] - now


def code_in(text: str) -> str | None:
    match = CODE.fullmatch(unicodedata.normalize("NFKC", text[:40]).strip())
    return match[1] + match[2] if match else None


def code_in_comment(comment: str) -> str | None:
    """QQ begins a friend request's comment with "I am …", or with the account's question."""
    match = CODE_AT_END.search(unicodedata.normalize("NFKC", comment[-40:]).strip())
    return match[1] + match[2] if match else None


def redeem(db: Connection, code: str, account: str, now: float) -> bool:
    """A code serves one account. It may send it again, as a platform does after a crash."""
    offer = json.loads(values.get(db, SCOPE, NAME) or "null")
    if offer is None or offer.get("account", account) != account or not _is_valid(offer, now):
        return False
    guesses = offer["guesses"]
    if guesses.count(account) >= GUESSES_EACH:
        return False
    right = secrets.compare_digest(code.encode(), offer["code"].encode())
    offer |= {"account": account} if right else {"guesses": [*guesses, account]}
    values.put(db, SCOPE, NAME, json.dumps(offer))
    return right


def void_if_used(db: Connection, account: str) -> None:
    """Or an account that was unpaired could send its code again."""
    if json.loads(values.get(db, SCOPE, NAME) or "{}").get("account") == account:
        values.remove(db, SCOPE, NAME)


def _is_valid(offer: Json, now: float) -> bool:
    # Not far too early either: a clock that was wrong must not make a code last for a year.
    in_time = offer["until"] - CLOCK_ERROR_SECONDS <= now <= offer["until"]
    return in_time and len(offer["guesses"]) < GUESSES_IN_ALL
