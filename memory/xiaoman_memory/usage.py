"""What each model call cost."""

from xiaoman_harness.models.model import Usage
from xiaoman_memory.database import Connection


def record(db: Connection, at: float, session: str, role: str, model: str, usage: Usage) -> None:
    db.execute(
        """INSERT INTO usage (at, session, role, model, input_tokens, cached_tokens, output_tokens)
           VALUES (?, ?, ?, ?, ?, ?, ?)""",
        (at, session, role, model, usage.input_tokens, usage.cached_tokens, usage.output_tokens),
    )


def by_session(db: Connection, since: float) -> dict[str, Usage]:
    rows = db.execute(
        """SELECT session, sum(input_tokens), sum(cached_tokens), sum(output_tokens) FROM usage
           WHERE at >= ? GROUP BY session""",
        (since,),
    )
    return {session: Usage(*tokens) for session, *tokens in rows}
