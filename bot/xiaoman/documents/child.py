"""A document library runs in a process of its own, which can be killed and takes its memory along.

`call` is the service's end, and `_main` the child's.
"""

import asyncio
import os
import pickle
import pkgutil
import sys
from typing import Any

from xiaoman_harness.tools import ToolFailure

SECONDS = 90
MEMORY_BYTES = 1536 * 2**20
REFUSED = 3
# What Python needs in order to start and to find fonts. Keys and tokens stay behind.
INHERITED = (
    *("HOME", "USERPROFILE", "LOCALAPPDATA", "SYSTEMROOT", "XDG_DATA_HOME", "XDG_DATA_DIRS"),
    *("PYTHONPATH", "LD_LIBRARY_PATH", "LANG", "LC_ALL", "LC_CTYPE", "TMPDIR", "TEMP"),
)


async def call(function: str, *arguments: object, seconds: float = SECONDS) -> Any:
    """What `module:function` of this package returns. Raises `ToolFailure`."""
    environment = {name: os.environ[name] for name in INHERITED if name in os.environ}
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-m", __name__),  # -P: the working folder's files are not code
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.PIPE,
        env=environment | {"OPENBLAS_NUM_THREADS": "1"},  # numpy reserves memory for each core
    )
    try:
        async with asyncio.timeout(seconds):
            out, errors = await process.communicate(pickle.dumps((function, arguments)))
    except TimeoutError:
        raise ToolFailure(f"stopped after {seconds:g} s; try a smaller part") from None
    finally:
        if process.returncode is None:
            process.kill()
            await process.wait()
    if process.returncode == REFUSED:
        raise ToolFailure(out.decode())
    if process.returncode:
        last_words = errors.decode(errors="replace").strip().rpartition("\n")[2][:200]
        raise ToolFailure(f"the document library failed ({last_words or process.returncode})")
    return pickle.loads(out)


def _main() -> int:
    if sys.platform == "linux":  # the only one of the three that enforces it
        import resource

        _, hard = resource.getrlimit(resource.RLIMIT_DATA)
        if hard == resource.RLIM_INFINITY or hard > MEMORY_BYTES:
            resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, hard))
    answer, sys.stdout = sys.stdout.buffer, sys.stderr  # a library's print is no part of the file
    function, arguments = pickle.load(sys.stdin.buffer)
    try:
        pickle.dump(pkgutil.resolve_name(f"{__package__}.{function}")(*arguments), answer)
    except ToolFailure as refusal:
        answer.write(str(refusal).encode(errors="replace"))
        return REFUSED
    except MemoryError:
        answer.write(f"it needs more than {MEMORY_BYTES >> 20} MB of memory".encode())
        return REFUSED
    return 0


if __name__ == "__main__":
    sys.exit(_main())
