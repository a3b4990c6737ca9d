"""A real `xiaoman serve` for a benchmark: in a home of its own, with a vendor on loopback."""

import contextlib
import os
import tempfile
from collections.abc import AsyncIterator
from pathlib import Path

import pytest

from support.service import Process, free_port
from support.vendor import FakeVendor


@contextlib.asynccontextmanager
async def fresh_service(home: Path | None = None) -> AsyncIterator[tuple[Process, FakeVendor]]:
    """She is not yet started. Without a `home`, hers is erased afterwards."""
    async with contextlib.AsyncExitStack() as stack:
        home = home or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        patch = stack.enter_context(pytest.MonkeyPatch.context())
        for name in [name for name in os.environ if name.startswith("XIAOMAN_")]:
            patch.delenv(name)  # the user's own settings would reach real accounts
        patch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.fail.Keyring")
        patch.setenv("XIAOMAN_HOME", str(home))
        patch.chdir(home)
        vendor = await stack.enter_async_context(FakeVendor())
        her = Process(patch)
        stack.push_async_callback(her.stop)
        her.set(model__base_url=vendor.url, model__api_key=vendor.key, model__name="fake")
        her.set(port=free_port(), memory__embedder="none")
        yield her, vendor
