import pytest

from support.runs import Bench
from support.vendor import FakeVendor


@pytest.fixture
async def vendor():
    async with FakeVendor() as vendor:
        yield vendor


@pytest.fixture
async def bench(vendor, database, tmp_path):
    bench = Bench(vendor, database, tmp_path / "output", window=8000)
    yield bench
    await bench.model.close()
