import pytest

from support.remote import Bench


@pytest.fixture
async def vendor():
    async with Bench() as bench:
        yield bench
