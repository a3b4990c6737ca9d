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
    db.execute("INSERT OR REPLACE INTO keyed_values VALUES (?, ?, ?)", (scope, name, value))


def remove(db: Connection, scope: str, name: str) -> None:
    db.execute("DELETE FROM keyed_values WHERE scope = ? AND name = ?", (scope, name))
