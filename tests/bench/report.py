"""Prints results as a table or as JSON."""

import json
from dataclasses import dataclass
from statistics import median

from workloads import Workload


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
    print(f"{'workload':<16}{'side':<16}{'median':>14}{'':7}{'spread':>6}{'ratio':>10}  target")


def verdict(result: Result, side: str) -> str:
    workload = result.workload
    if "quiver" not in result.figures or result.unit == "instr":
        return ""
    quiver = median(result.figures["quiver"])
    if side == "quiver" and workload.limit is not None:
        target, bound = f"{workload.limit:g} {result.unit}", workload.limit
    elif side == workload.peers[0] and workload.ratio is not None:
        target, bound = f"{workload.ratio:g}", workload.ratio * median(result.figures[side])
    else:
        return ""
    return f"<= {target}: {'met' if quiver <= bound else 'MISSED'}"


def print_rows(result: Result) -> None:
    name = result.workload.name
    quiver = result.figures.get("quiver")
    for side, runs in result.figures.items():
        middle = median(runs)
        spread = (max(runs) - min(runs)) / middle
        ratio = f"{median(quiver) / middle:.3g}" if quiver and side != "quiver" else ""
        print(f"{name:<16}{side:<16}{middle:>14,.2f} {result.unit:<6}{spread:>6.0%}{ratio:>10}"
              f"  {verdict(result, side)}".rstrip(), flush=True)
        name = ""
