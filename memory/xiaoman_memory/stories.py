"""Stories: role-plays, each with a transcript and a memory that nothing else reads."""

from dataclasses import dataclass, field, fields, replace

from xiaoman_harness.messages import new_id
from xiaoman_memory import spaces, values
from xiaoman_memory.database import Connection

NOTE_DEPTH = 4
IMPORTING, ERASING = "story.importing", "story.erasing"


def new_key() -> str:
    return spaces.STORY + new_id()


@dataclass(frozen=True)
class Story:
    """One row of `stories`."""

    card: str
    """The character's name in the library, or empty for the built-in one."""
    at: float
    """When the owner last entered it."""
    persona_name: str = ""
    """Who the owner plays: the value of `{{user}}`."""
    persona: str = ""
    note: str = ""
    """The author's note."""
    note_depth: int = NOTE_DEPTH
    """How many messages follow the note in a request."""
    key: str = field(default_factory=new_key)
    """Its session. It is random, so that memories from another home join no story of this one."""
    id: int = 0


COLUMNS = [each.name for each in fields(Story)]
_WRITTEN = ", ".join(COLUMNS[:-1])
_VALUES = ", ".join(f":{name}" for name in COLUMNS[:-1])


def add(db: Connection, story: Story) -> Story:
    sql = f"INSERT INTO stories ({_WRITTEN}) VALUES ({_VALUES}) RETURNING id"
    return replace(story, id=db.execute(sql, vars(story)).get)


def begin_import(db: Connection, story: Story) -> None:
    values.put(db, IMPORTING, story.key, "")


def importing(db: Connection) -> set[str]:
    """The keys of the stories that have lines and no row yet. A kill may have left some."""
    return set(values.of_scope(db, IMPORTING))


def erasing(db: Connection) -> set[str]:
    """The keys of the deleted stories whose memories may still be in the file."""
    return set(values.of_scope(db, ERASING))


def finish_erasing(db: Connection, key: str) -> None:
    values.remove(db, ERASING, key)


def update(db: Connection, story: Story) -> None:
    db.execute(f"UPDATE stories SET ({_WRITTEN}) = ({_VALUES}) WHERE id = :id", vars(story))


def get(db: Connection, number: int) -> Story | None:
    return next(iter(_select(db, "id = ?", number)), None) if 0 < number < 2**63 else None


def of_session(db: Connection, session: str) -> Story | None:
    return next(iter(_select(db, "key = ?", session)), None) if spaces.is_story(session) else None


def listing(db: Connection) -> list[Story]:
    """The one that was entered last comes first."""
    return _select(db, "TRUE ORDER BY at DESC, id DESC")


def current(db: Connection) -> Story | None:
    """The one that the owner is in."""
    return next(iter(_select(db, "is_current")), None)


def owners_session(db: Connection) -> str:
    """Where the owner's private messages go now."""
    return db.execute("SELECT key FROM stories WHERE is_current").get or spaces.OWNER


def enter(db: Connection, story: Story, now: float) -> None:
    leave(db)
    db.execute("UPDATE stories SET is_current = 1, at = ? WHERE id = ?", (now, story.id))


def leave(db: Connection) -> None:
    db.execute("UPDATE stories SET is_current = 0 WHERE is_current")


def _select(db: Connection, condition: str, *given: str | int) -> list[Story]:
    rows = db.execute(f"SELECT {', '.join(COLUMNS)} FROM stories WHERE {condition}", given)
    return [Story(*row) for row in rows]
