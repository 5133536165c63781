"""Prints results as a table or as JSON."""

import json
from dataclasses import dataclass
from statistics import geometric_mean, median

from workloads import CPP, CPP_MEAN, GAME, GAME_PEER, GAME_RATIO, Workload


@dataclass
class Result:
    workload: Workload
    unit: str
    figures: dict[str, list[float]]  # by side, one for each run


def print_json(results: list[Result]) -> None:
    rows = []
    for result in results:
        medians = {side: round(median(runs), 3) for side, runs in result.figures.items()}
        quiver = medians.pop("quiver", None)
        rows.append({"workload": result.workload.name, "unit": result.unit,
                     "quiver": quiver, "peers": medians})
    print(json.dumps(rows, indent=2))


def print_heading() -> None:
    print("Medians for one operation. Spread is the range of the runs over their median, and")
    print("ratio is Quiver's median over the side's.\n")
    print(f"{'workload':<18}{'side':<20}{'median':>14}{'':7}{'spread':>6}{'ratio':>10}  target")


def judge(target: str, met: bool) -> str:
    return f"<= {target}: {'met' if met else 'MISSED'}"


def verdict(result: Result, side: str) -> str:
    workload = result.workload
    if "quiver" not in result.figures or result.unit == "instr":
        return ""
    quiver = median(result.figures["quiver"])
    if side == "quiver" and workload.limit is not None:
        return judge(f"{workload.limit:g} {result.unit}", quiver <= workload.limit)
    ratio = workload.ratio_over(side)
    if ratio is None:
        return ""
    return judge(f"{ratio:g}", quiver <= ratio * median(result.figures[side]))


def print_rows(result: Result) -> None:
    name = result.workload.name
    quiver = result.figures.get("quiver")
    for side, runs in result.figures.items():
        middle = median(runs)
        spread = (max(runs) - min(runs)) / middle
        ratio = f"{median(quiver) / middle:.3g}" if quiver and side != "quiver" else ""
        print(f"{name:<18}{side:<20}{middle:>14,.2f} {result.unit:<6}{spread:>6.0%}{ratio:>10}"
              f"  {verdict(result, side)}".rstrip(), flush=True)
        name = ""


def cpp_mean(results: list[Result]) -> list[Result]:
    """One result, which has each run's geometric mean; or none, unless all ran on both sides."""
    names = {workload.name for workload in CPP}
    parts = [result for result in results if result.workload.name in names
             and {"quiver", result.workload.peers[0]} <= result.figures.keys()]
    if len(parts) < len(CPP):
        return []
    sides = {"quiver": [part.figures["quiver"] for part in parts],
             "c": [part.figures[part.workload.peers[0]] for part in parts]}
    means = {side: [geometric_mean(run) for run in zip(*runs)] for side, runs in sides.items()}
    return [Result(CPP_MEAN, parts[0].unit, means)]


def print_game_mean(results: list[Result]) -> None:
    """Prints nothing unless every game-shaped workload ran, on Quiver and on the peer."""
    names = {workload.name for workload in GAME}
    game = [result for result in results
            if result.workload.name in names and {"quiver", GAME_PEER} <= result.figures.keys()]
    if len(game) < len(GAME):
        return
    mean = geometric_mean(median(result.figures["quiver"]) / median(result.figures[GAME_PEER])
                          for result in game)
    target = "" if game[0].unit == "instr" else judge(f"{GAME_RATIO:g}", mean <= GAME_RATIO)
    label = f"geometric mean of the game-shaped work over {GAME_PEER}"
    print(f"\n{label:<65}{mean:>10.3g}  {target}".rstrip())
