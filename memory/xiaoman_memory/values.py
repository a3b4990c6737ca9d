"""Small durable values, by scope and name."""

from xiaoman_memory.database import Connection


def get(db: Connection, scope: str, name: str) -> str | None:
    sql = "SELECT value FROM keyed_values WHERE scope = ? AND name = ?"
    value: str | None = db.execute(sql, (scope, name)).get
    return value


def of_scope(db: Connection, scope: str) -> dict[str, str]:
    rows = db.execute("SELECT name, value FROM keyed_values WHERE scope = ?", (scope,))
    return {name: value for name, value in rows}


def put(db: Connection, scope: str, name: str, value: str) -> None:
    """An unchanged value adds no page to the commit."""
    sql = """INSERT INTO keyed_values VALUES (?1, ?2, ?3)
             ON CONFLICT DO UPDATE SET value = ?3 WHERE value != ?3"""
    db.execute(sql, (scope, name, value))


def remove(db: Connection, scope: str, name: str) -> None:
    db.execute("DELETE FROM keyed_values WHERE scope = ? AND name = ?", (scope, name))
