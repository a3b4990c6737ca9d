"""How long each thing that an owner does takes, on a new home and on a large one.

    uv run benchmarks/large_home FOLDER [--seed N] [--only TASK ...]

The large home is made in FOLDER once, and each run works on a copy. A real `xiaoman serve` runs
with the default embedder, against QQ and a vendor on loopback.
"""

import argparse
import asyncio
import shutil
import statistics
import sys
import tempfile
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1]))
sys.path.append(str(Path(__file__).parents[2] / "tests"))

from fresh_service import fresh_service
from history import chance
from large_home import screens, tasks
from large_home.homes import make_large_home
from large_home.owner import Owner
from support.qq import QQ
from xiaoman.home import Home

TASKS = {
    task.__name__: task
    for task in (
        *(tasks.start, tasks.turns, tasks.story, tasks.job, screens.page, tasks.commands),
        *(tasks.forget, tasks.backup, tasks.documents, tasks.story_import),
        *(tasks.after_a_sitting, tasks.imports),
    )
}


async def measure(made, names, seed):
    """The seconds of each task, on a copy of the home that was `made`, or else on a new one."""
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder, "home")
        home.mkdir()
        if made:  # with new dates, or a daily copy might be due
            shutil.copytree(made.path, home, copy_function=shutil.copy, dirs_exist_ok=True)
        async with fresh_service(home) as (service, vendor), QQ() as qq:
            owner = Owner(service, vendor, qq)
            service.set(memory__embedder=None, workspace=Path(folder, "workspace"))
            await service.start(qq, qq__allow="*", burst_seconds=0, budget__daily_tokens=10**9)
            for name in names:
                await owner.wait_until_idle()
                print(f"{'Large' if made else 'New'} home: {name}", file=sys.stderr)
                chance.seed(f"{seed} {name}")
                await TASKS[name](owner)
            return owner.seconds


def shown(seconds):
    return f"{seconds * 1000:.0f} ms" if seconds < 1 else f"{seconds:.1f} s"


async def main(made, names, seed):
    if not made.daily_copy.exists():
        if made.path.exists() and any(made.path.iterdir()):
            sys.exit(f"{made.path} is not empty, and holds no finished home. Name a new folder.")
        print("Making the large home, once.", file=sys.stderr)
        await make_large_home(made, QQ.owner)
    new, large = await measure(None, names, seed), await measure(made, names, seed)
    print("| Task | Through | New home | Large home | Slowest on the large |\n" + "|---" * 5 + "|")
    for task, seconds in large.items():
        figures = statistics.median(new[task]), statistics.median(seconds), max(seconds)
        print(f"| {task} | {' | '.join(map(shown, figures))} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seed", type=int, default=1, help="of the owner's words and files")
    parser.add_argument("--only", nargs="+", choices=TASKS, default=list(TASKS))
    options = parser.parse_args()
    asyncio.run(main(Home(options.folder.resolve()), options.only, options.seed))
