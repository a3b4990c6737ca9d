"""The black-box scenarios, beside a bare relay that stores nothing.

    uv run benchmarks/rig.py [--rig FOLDER] [--runs N] [--faults]

The rig plays QQ and the model on loopback. It is not part of this repository.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
from pathlib import Path

FAULTS = ["crash", "redeliver", "outage", "disconnect", "privacy"]
FIGURES = [  # scenario, field, whether it is given as a ratio to the floor, target
    ("start", "first_reply_s", True, "at most 3x"),
    ("start", "idle_rss_mb", False, "at most 110"),
    ("latency", "p50_ms", True, "at most 5x"),
    ("load", "answered_per_s", True, "at least 1.3x"),
    ("prompt", "hi_bytes", False, "at most 5000"),
    ("prompt", "prefix_share_mean", False, "at least 0.98"),
    ("prompt", "model_calls_per_turn", False, "at most 1.2"),
]
LOAD_FAULTS = ("lost", "duplicated", "misordered", "misrouted")


def measure(rig: Path, scenario: str, target: str = "xiaoman") -> dict:
    program = str(Path(sys.executable).with_name("xiaoman"))
    command = [sys.executable, rig / "run.py", scenario, "--target", target, "--limit", "120"]
    environment = os.environ | {"XIAOMAN_BIN": program}
    return json.loads(subprocess.check_output(command, env=environment))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rig", type=Path, default=Path(__file__).parents[2] / "shared" / "rig")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--faults", action="store_true", help="also run " + ", ".join(FAULTS))
    options = parser.parse_args()
    if not (options.rig / "run.py").exists():
        sys.exit(f"There is no rig in {options.rig}; name its folder with --rig.")

    ours, floor = {"prompt": [measure(options.rig, "prompt")]}, {}
    for scenario in ("start", "latency", "load") * options.runs:  # in pairs, to share any noise
        floor.setdefault(scenario, []).append(measure(options.rig, scenario, "floor"))
        ours.setdefault(scenario, []).append(measure(options.rig, scenario))

    print("| Scenario | Figure | Xiaoman | Floor | Ratio (range) | Target |\n" + "|---" * 6 + "|")
    for scenario, field, as_ratio, target in FIGURES:
        values = [run[field] for run in ours[scenario]]
        bases = [run[field] for run in floor.get(scenario, ())]
        base, ratio = f"{statistics.median(bases):g}" if bases else "", ""
        if as_ratio:
            ratios = sorted(value / base for value, base in zip(values, bases, strict=True))
            ratio = f"{statistics.median(ratios):.2f}x ({ratios[0]:.2f} to {ratios[-1]:.2f})"
        median = statistics.median(values)
        print(f"| {scenario} | {field} | {median:g} | {base} | {ratio} | {target} |")
    print(
        "\nload, all runs:", {name: sum(run[name] for run in ours["load"]) for name in LOAD_FAULTS}
    )
    for scenario in FAULTS if options.faults else ():
        print(json.dumps(measure(options.rig, scenario), ensure_ascii=False))


if __name__ == "__main__":
    main()
