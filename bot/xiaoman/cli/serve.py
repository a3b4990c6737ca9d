"""`xiaoman serve`"""

import asyncio
import logging
import signal

from xiaoman.cli.crash_restart import keep_running
from xiaoman.cli.signals import on_signal
from xiaoman.downloads import Progress
from xiaoman.home.logs import logging_to
from xiaoman.messaging.events import ServiceEvent
from xiaoman.process.heap import trim_after
from xiaoman.server.host import hosted
from xiaoman.settings import Settings, load_settings
from xiaoman_harness.clock import Clock

log = logging.getLogger(__name__)


def run_service(is_detached: bool = False) -> None:
    """A detached one's stderr is a file that nothing trims, so it gets no copy of the log."""
    asyncio.run(serve_until_stopped(load_settings(), also_stderr=not is_detached))


async def serve_until_stopped(settings: Settings, also_stderr: bool = True) -> None:
    stop, activity, last_line = asyncio.Event(), asyncio.Event(), ""

    def log_progress(event: ServiceEvent) -> None:
        nonlocal last_line
        if isinstance(event, Progress):
            share = f" {event.done * 10 // event.total * 10}%" if event.total else ""
            if (line := f"{event.model}: {event.stage}{share}") != last_line:
                log.info("%s", last_line := line)

    with (
        logging_to(settings.home, also_stderr),
        on_signal(signal.SIGINT, stop.set),
        on_signal(signal.SIGTERM, stop.set),
    ):
        async with hosted(settings, Clock()) as host:
            keep_running(settings.home, True)
            host.listen(log_progress)
            log.info("Xiaoman listens at %s. Her home is %s.", host.address.url, settings.home.path)
            host.listen(lambda _: activity.set())
            trimming = asyncio.create_task(trim_after(activity))
            await stop.wait()
            trimming.cancel()
