import asyncio
import inspect


async def eventually(check, timeout=30):
    """The first true value of `check()`. It waits for other tasks and processes, not for time."""
    async with asyncio.timeout(timeout):
        while True:
            value = check()
            if value := (await value if inspect.isawaitable(value) else value):
                return value
            await asyncio.sleep(0.005)
