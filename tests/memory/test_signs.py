import random
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from unittest.mock import patch

from hypothesis import given, settings
from hypothesis import strategies as st

from xiaoman_memory import memories, partitions, signs, vectors
from xiaoman_memory.database import connect
from xiaoman_memory.records import Kind, Memory
from xiaoman_memory.vectors import Unembedded, Vector

EMBEDDER, ANOTHER = 1, 2


def store(db, bits=None, audience="owner", skip=0):
    """`skip` leaves rows out, as forgetting does, so that a few memories span several blocks."""
    memory = Memory("id", audience, Kind.SAID, "hello", datetime(2026, 1, 1, tzinfo=UTC))
    with patch.object(partitions, "free_row", return_value=partitions.free_row(db, memory) + skip):
        memory = memories.add(db, memory)
    if bits:
        embed(db, memory, bits)
    return memory


def embed(db, memory, bits, embedder=EMBEDDER):
    vectors.put(db, [(Unembedded(memory.row, memory.text), Vector(embedder, bits, b""), None)])


def pack(db):
    for block in signs.unpacked(db, EMBEDDER):
        signs.pack(db, EMBEDDER, block)


@settings(max_examples=25)
@given(
    st.lists(st.sampled_from(["remove", "reword", "embed", "another", "add", "pack"])),
    st.sampled_from([1, 6, 48]),
    st.integers(),
)
def test_a_scan_finds_the_nearest_of_one_audience_whatever_has_changed(steps, width, seed):
    db, chance = connect(Path(":memory:")), random.Random(seed)
    asked = bytes(width)
    store(db, asked, "qq:user:1")
    stored = [store(db, chance.randbytes(width), skip=chance.randrange(700)) for _ in range(40)]
    store(db, asked, "qq:user:2")
    pack(db)

    for step in [*steps[:20], "add"]:
        memory, bits = chance.choice(stored), chance.randbytes(width)
        match step:
            case "remove":
                stored.remove(memory)
                memories.remove(db, memory)
            case "reword":
                memories.update(db, replace(memory, text="goodbye"))
            case "embed" | "another":
                embed(db, memory, bits, EMBEDDER if step == "embed" else ANOTHER)
            case "add":
                stored.append(store(db, bits))
            case "pack":
                pack(db)
        [whole] = partitions.readable(db, "owner")
        part = whole._replace(last=chance.choice(stored).row)
        sql = "SELECT row, signs FROM memory_vectors WHERE embedder = ? AND row BETWEEN ? AND ?"
        rows = db.execute(sql, (EMBEDDER, part.first, part.last))
        ranked = sorted(rows, key=lambda each: (int.from_bytes(each[1]).bit_count(), -each[0]))

        found = signs.nearest(db, part, Vector(EMBEDDER, asked, b""), 10)

        assert found == [row for row, _ in ranked[:10]]


def test_a_scan_sees_a_block_that_another_process_has_packed_again(tmp_path):
    db, other = connect(tmp_path / "test.db"), connect(tmp_path / "test.db")
    first, second = store(db, b"a"), store(db, b"z")
    pack(db)
    asked = db, *partitions.readable(db, "owner"), Vector(EMBEDDER, b"a", b""), 1
    assert signs.nearest(*asked) == [first.row]

    embed(other, first, b"z")
    embed(other, second, b"a")
    pack(other)

    assert signs.nearest(*asked) == [second.row]
    db.close()
    other.close()


def test_a_block_waits_to_be_packed_until_each_of_its_memories_has_a_vector():
    db = connect(Path(":memory:"))
    store(db, b"a")
    store(db, b"b", skip=5000)
    pack(db)
    assert signs.unpacked(db, EMBEDDER) == []
    assert len(signs.unpacked(db, ANOTHER)) == 2

    late = store(db)
    pack(db)

    [block] = signs.unpacked(db, EMBEDDER)
    assert vectors.missing(db, EMBEDDER, signs.rows_of(block)) == [Unembedded(late.row, "hello")]


def test_the_signs_of_a_deleted_memory_leave_the_file(tmp_path):
    db, bits = connect(path := tmp_path / "test.db"), random.Random(1).randbytes(48)
    store(db, bytes(48))
    secret = store(db, bits)
    pack(db)
    db.pragma("wal_checkpoint", "truncate")
    assert path.read_bytes().count(bits) == 2

    memories.remove(db, secret)
    db.close()

    assert bits not in path.read_bytes()
