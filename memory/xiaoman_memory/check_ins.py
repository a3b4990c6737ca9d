"""The record of check-ins, and what the decision needs to know of the owner's talk."""

import json
from dataclasses import dataclass, fields

from xiaoman_harness.messages import Json
from xiaoman_memory.database import Connection
from xiaoman_memory.sessions import OWNER


@dataclass(frozen=True)
class CheckIn:
    key: str
    kind: str
    verdict: str
    reason: str
    at: float
    tries: int
    score: Json
    sent_at: float | None = None
    outcome: str | None = None
    proposal: Json | None = None


COLUMNS = [field.name for field in fields(CheckIn)]
AS_JSON = ("score", "proposal")
FROM_OWNER = f"session = '{OWNER}' AND key NOT LIKE 'task:%'"


def put(db: Connection, check_in: CheckIn) -> None:
    encoded = {name: json.dumps(getattr(check_in, name)) for name in AS_JSON}
    names, values = ", ".join(COLUMNS), ", ".join(f":{name}" for name in COLUMNS)
    db.execute(f"REPLACE INTO check_ins ({names}) VALUES ({values})", vars(check_in) | encoded)


def get(db: Connection, key: str) -> CheckIn | None:
    return next(iter(_select(db, "key = ?", key)), None)


def since(db: Connection, at: float) -> list[CheckIn]:
    """Oldest decision first."""
    return _select(db, "at >= ? ORDER BY at, rowid", at)


def page(db: Connection, skipped: int, count: int) -> list[CheckIn]:
    """Newest decision first."""
    return _select(db, "1 ORDER BY at DESC, rowid DESC LIMIT ? OFFSET ?", count, skipped)


def sent_since(db: Connection, at: float) -> int:
    count: int = db.execute("SELECT count(*) FROM check_ins WHERE sent_at > ?", (at,)).get
    return count


def owner_last_wrote(db: Connection) -> float | None:
    sql = f"SELECT at FROM inbox WHERE {FROM_OWNER} ORDER BY id DESC LIMIT 1"
    at: float | None = db.execute(sql).get
    return at


def _select(db: Connection, condition: str, *values: str | float) -> list[CheckIn]:
    rows = db.execute(f"SELECT {', '.join(COLUMNS)} FROM check_ins WHERE {condition}", values)
    found = [dict(zip(COLUMNS, row, strict=True)) for row in rows]
    return [CheckIn(**row | {name: json.loads(row[name]) for name in AS_JSON}) for row in found]
