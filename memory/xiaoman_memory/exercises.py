"""Exercises, when each is due, and how the owner's answers were marked."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from xiaoman_memory.database import Connection


@dataclass(frozen=True)
class Exercise:
    """A question and its answer, from a note in the vault."""

    id: str
    topic: str
    question: str
    answer: str
    source: str


class ExerciseProgress(NamedTuple):
    """An exercise, when it is due, and how it was last answered."""

    exercise: Exercise
    due: float
    answers: int
    last_at: float | None
    last_mark: str | None


def keep_only(db: Connection, found: Sequence[Exercise], first_due: float) -> None:
    db.execute("UPDATE exercises SET present = false")
    db.executemany(
        """INSERT INTO exercises VALUES (:id, :topic, :question, :answer, :source, :due, true)
           ON CONFLICT DO UPDATE SET topic = :topic, question = :question, answer = :answer,
                                     source = :source, present = true""",
        [vars(exercise) | {"due": first_due} for exercise in found],
    )


def all_progress(db: Connection) -> list[ExerciseProgress]:
    """The soonest due first."""
    return _select(db, "true")


def due(db: Connection, now: float) -> list[ExerciseProgress]:
    """With those whose day was set by a clock that ran ahead: a new one is due within a day."""
    misdated = "due > ?2 AND (max(at) IS NULL OR max(at) BETWEEN ?2 AND due)"
    return _select(db, f"(due <= ?1 OR {misdated})", now, now + 2 * 86_400)


def get(db: Connection, id: str) -> ExerciseProgress | None:
    return next(iter(_select(db, "id = ?", id)), None)


def add_mark(db: Connection, id: str, at: float, mark: str) -> list[tuple[float, str]]:
    """Returns all of its marks, oldest first."""
    db.execute("REPLACE INTO exercise_marks VALUES (?, ?, ?)", (id, at, mark))
    sql = "SELECT at, mark FROM exercise_marks WHERE exercise = ? ORDER BY at"
    return list(db.execute(sql, (id,)))


def set_due(db: Connection, id: str, at: float) -> None:
    db.execute("UPDATE exercises SET due = ? WHERE id = ?", (at, id))


def _select(db: Connection, condition: str, *values: str | float) -> list[ExerciseProgress]:
    # Beside max(), SQLite takes `mark` from the row that has the maximum.
    rows = db.execute(
        f"""SELECT id, topic, question, answer, source, due, count(at), max(at), mark
            FROM exercises LEFT JOIN exercise_marks ON exercise = id
            WHERE present GROUP BY id HAVING {condition} ORDER BY due, exercises.rowid""",
        values,
    )
    return [ExerciseProgress(Exercise(*row[:5]), *row[5:]) for row in rows]
