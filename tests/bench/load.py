#!/usr/bin/env python3
"""The figures of the `server` workload that are not a cost for each operation."""

import argparse
import json
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

TICK_RATE = 30
INPUT_RATE = 10
ON_TIME_TARGET = 0.99


@dataclass
class Run:
    clients: int
    on_time: float  # the share of ticks whose messages were written before the next was due
    worst_ms: float
    cpu_share: float
    complete: bool  # every delta and every input arrived
    memory: list[dict[str, int]]

    def holds(self) -> bool:
        return self.complete and self.on_time >= ON_TIME_TARGET

    def __str__(self) -> str:
        return (f"{self.clients:,} clients: {self.on_time:.2%} of ticks on time, the worst done "
                f"{self.worst_ms:.0f} ms after it was due, {self.cpu_share:.0%} of a core")


def run(programs: Path, job: str, clients: int, seconds: int) -> Run | None:
    """None if the clients or the server gave up."""
    rounds = seconds * TICK_RATE
    done = subprocess.run([str(programs / "bench-quiver"), job, str(clients), str(rounds)],
                          capture_output=True, text=True)
    if done.returncode != 0:
        print(f"{clients:,} clients: {done.stderr.strip()}")
        return None
    sample = json.loads(done.stdout)
    *memory, ticks = map(json.loads, done.stderr.splitlines())
    return Run(clients, (rounds - ticks["late"]) / (rounds + ticks["dropped"]),
               ticks["worst_ns"] / 1e6, sample["cpu_ns"] / sample["wall_ns"],
               sample["calls"] == clients * seconds * (TICK_RATE + INPUT_RATE), memory)


def find_most(programs: Path, clients: int, seconds: int) -> int:
    most = 0
    while result := run(programs, "server", clients, seconds):
        print(result, flush=True)
        if not result.holds():
            break
        most, clients = clients, clients + 500
    return most


def main() -> None:
    parser = argparse.ArgumentParser(prog="tests/bench/run load", description=__doc__)
    parser.add_argument("figure", choices=["ticks", "soak", "most"],
                        help="ticks on time; memory while clients come and go; the most clients")
    parser.add_argument("--clients", type=int, default=1000, help="or those to start from (1000)")
    parser.add_argument("--seconds", type=int, help="of each run (60, 600 and 10)")
    parser.add_argument("--programs", type=Path, required=True, help=argparse.SUPPRESS)
    options = parser.parse_args()
    seconds = options.seconds or {"ticks": 60, "soak": 600, "most": 10}[options.figure]

    if options.figure == "most":
        print(f"It holds {find_most(options.programs, options.clients, seconds):,} clients.")
        return
    job = "server-churn" if options.figure == "soak" else "server"
    result = run(options.programs, job, options.clients, seconds)
    if not result or not (result.complete or options.figure == "soak"):
        sys.exit("not every message arrived")
    print(result)
    for sample in result.memory:
        print(f"{sample['second']:>5} s: heap {sample['heap'] / 1024:,.0f} KiB, "
              f"resident {sample['resident'] / 1024:,.0f} KiB")


if __name__ == "__main__":
    main()
