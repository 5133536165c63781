#!/usr/bin/env python3
"""Runs each workload on Quiver and its installed peers in turn, and compares them."""

import argparse
import math
import sys
from dataclasses import replace
from pathlib import Path

import report
import sides
from sides import BenchError, Sample
from workloads import CPP, GAME, WORKLOADS, Workload

UNITS = {"cpu_ns": "ns", "thread_ns": "ns", "wall_ns": "ns", "bytes": "B", "instructions": "instr"}


def parse_options() -> argparse.Namespace:
    names = ["game", "cpp", *(workload.name for workload in WORKLOADS)]
    parser = argparse.ArgumentParser(prog="tests/bench/run", description=__doc__)
    add = parser.add_argument
    add("workloads", nargs="*", metavar="WORKLOAD", help=", ".join(names))
    add("--json", action="store_true", help="print the medians as JSON")
    add("--large", action="store_true", help="run at ten times the size")
    add("--shared", action="store_true", help="add Quiver as a shared library, as side `shared`")
    add("--side", action="append", help="run only this side; may be repeated")
    add("--runs", type=int, default=5, help="runs of each side (5)")
    add("--callgrind", action="store_true", help="count instructions, and keep the profiles")
    add("--check", action="store_true", help="time nothing: test that the sides agree, in TAP")
    add("--programs", type=Path, required=True, help=argparse.SUPPRESS)
    options = parser.parse_intermixed_args()
    for name in set(options.workloads) - set(names):
        parser.error(f"there is no workload {name!r}; choose from {', '.join(names)}")
    if "game" in options.workloads:
        options.workloads += [workload.name for workload in GAME]
    if "cpp" in options.workloads:
        options.workloads += [workload.name for workload in CPP]
    if options.runs < 1:
        parser.error("--runs must be at least 1")
    if options.callgrind or options.check:
        options.runs = 1
    return options


def adjust(workload: Workload, options: argparse.Namespace) -> Workload:
    if options.check:
        return replace(workload, size=min(workload.size, 1000), rounds=min(workload.rounds, 3),
                       slow_rounds={})
    if options.large:
        workload = replace(workload, size=workload.size * 10,
                           rounds=workload.rounds * (10 if workload.rounds_grow else 1))
    if options.callgrind and workload.metric != "bytes":
        workload = replace(workload, metric="instructions", rounds=max(workload.rounds // 10, 1))
    return workload


def commands_for(workload: Workload, options: argparse.Namespace) -> dict[str, list[str]]:
    """Each chosen side's command, all but its rounds."""
    wanted = ["quiver", *workload.peers]
    if options.shared or options.check or "shared" in (options.side or []):
        wanted.append("shared")
    commands = {}
    for name in wanted:
        if options.side and name not in options.side:
            continue
        side, _, job = name.partition(":")
        program = sides.find(side, options.programs)
        if program:
            commands[name] = [*program, job or workload.job or workload.name, str(workload.size)]
        elif side in ("quiver", "shared"):
            raise BenchError(f"bench-{side} is not in {options.programs}")
        elif not options.check:
            print(f"{workload.name}: {side} is not installed", file=sys.stderr)
    if not commands:
        raise BenchError(f"{workload.name} has no such side here; it knows {', '.join(wanted)}")
    return commands


def take_sample(workload: Workload, side: str, command: list[str], programs: Path) -> Sample:
    if workload.metric != "instructions":
        return sides.run(command, workload.needs_display)
    profile = programs / f"callgrind.{workload.name}.{side}"
    print(f"callgrind_annotate {profile}  # of {' '.join(command)}", file=sys.stderr)
    return sides.run_under_callgrind(command, profile, workload.needs_display)


def is_same_work(workload: Workload, work: dict[str, float], model: dict[str, float]) -> bool:
    if workload.same_values:
        return work == model
    return (work["operations"] == model["operations"]
            and math.isclose(work["calls"], model["calls"], rel_tol=0.02))


def measure(workload: Workload, options: argparse.Namespace) -> report.Result:
    commands = commands_for(workload, options)
    order = list(commands)
    first = order[0]
    figures: dict[str, list[float]] = {side: [] for side in order}
    expected: dict[int, dict[str, float]] = {}  # the first side's work, by rounds
    for _ in range(options.runs):
        for side in order:
            rounds = workload.slow_rounds.get(side, workload.rounds)
            sample = take_sample(workload, side, [*commands[side], str(rounds)], options.programs)
            if rounds not in expected:
                model = sample if side == first else sides.run([*commands[first], str(rounds)])
                expected[rounds] = sides.work_done(model)
            if not is_same_work(workload, sides.work_done(sample), expected[rounds]):
                raise BenchError(f"{workload.name}: {side} did {sides.work_done(sample)}, "
                                 f"but {first} did {expected[rounds]}")
            if sample.get(workload.metric, 0) > 0:
                figures[side].append(sample[workload.metric] / sample["operations"])
        order = order[1:] + order[:1]
    return report.Result(workload, UNITS[workload.metric], {s: f for s, f in figures.items() if f})


def check(workloads: list[Workload], options: argparse.Namespace) -> None:
    print(f"1..{len(workloads)}")
    for number, workload in enumerate(workloads, 1):
        try:
            measure(workload, options)
            print(f"ok {number} - every side of {workload.name} does the same work")
        except BenchError as error:
            print(f"not ok {number} - {workload.name}")
            print(error, file=sys.stderr)


def main() -> None:
    options = parse_options()
    workloads = [adjust(workload, options) for workload in WORKLOADS
                 if not options.workloads or {workload.name, workload.job} & {*options.workloads}]
    if options.check:
        check(workloads, options)
    elif options.json:
        results = [measure(workload, options) for workload in workloads]
        report.print_json(results + report.cpp_mean(results))
    else:
        report.print_heading()
        results = []
        for workload in workloads:
            results.append(measure(workload, options))
            report.print_rows(results[-1])
        for mean in report.cpp_mean(results):
            report.print_rows(mean)
        report.print_game_mean(results)


if __name__ == "__main__":
    try:
        main()
    except BenchError as failure:
        sys.exit(str(failure))
