#!/usr/bin/env python3
"""Draws docs/performance.svg from the tables in docs/performance.md."""

import argparse
import math
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from html import escape
from pathlib import Path

DOCS = Path(__file__).resolve().parents[2] / "docs"
WIDTH, LEFT, RIGHT, TOP, PITCH = 760, 130, 60, 74, 22
LEAST, MOST = 1 / 256, 8
GRID = {"1/100": 0.01, "1/10": 0.1, "1/3": 1 / 3, "same": 1.0, "3×": 3.0}
COLOURS = {"met": "#1f77b4", "missed": "#d95f02", "no target": "#8c959f"}


@dataclass
class Row:
    name: str
    ratio: float
    target: float | None

    @property
    def verdict(self) -> str:
        if self.target is None:
            return "no target"
        return "met" if self.ratio <= self.target else "missed"


def read_rows(page: str) -> Iterator[Row]:
    """The rows that have a ratio, and no target in bytes."""
    heading: list[str] = []
    for line in page.splitlines():
        cells = [cell.strip() for cell in line.strip().strip("|").split("|")]
        if cells[0] == "Workload":
            heading = cells
        elif line.startswith("| `") and len(cells) == len(heading):
            row = dict(zip(heading, cells))
            target = re.fullmatch(r"([\d.]*)(, missed)?", row["Target"])
            if target and row["Ratio"]:
                name = row["Workload"].split("`")[1]
                found = Row(name, float(row["Ratio"]), float(target[1]) if target[1] else None)
                if (found.verdict == "missed") != bool(target[2]):
                    sys.exit(f"{name}: its figures say {found.verdict}, and its row does not")
                yield found


def x_of(ratio: float) -> int:
    return LEFT + round((WIDTH - LEFT - RIGHT) * math.log(ratio / LEAST) / math.log(MOST / LEAST))


def text(x: int, y: int, words: str, anchor: str = "start") -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}">{escape(words)}</text>'


def box(x: int, y: int, width: int, height: int, colour: str) -> str:
    return f'<rect x="{x}" y="{y}" width="{width}" height="{height}" fill="{colour}"/>'


def draw(rows: list[Row]) -> Iterator[str]:
    height = TOP + PITCH * len(rows) + 10
    yield (f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" '
           f'viewBox="0 0 {WIDTH} {height}" font-family="sans-serif" font-size="13">')
    yield box(0, 0, WIDTH, height, "#fff")
    yield text(12, 22, "Quiver's cost over its peer's: left is better. A black mark is the target.")
    for place, (verdict, colour) in enumerate(COLOURS.items()):
        yield box(12 + 90 * place, 32, 12, 12, colour) + text(30 + 90 * place, 43, verdict)
    for label, ratio in GRID.items():
        yield box(x_of(ratio), TOP - 4, 1, height - TOP, "#d0d7de")
        yield text(x_of(ratio), TOP - 10, label, "middle")
    for place, row in enumerate(rows):
        y = TOP + PITCH * place
        start, end = sorted((x_of(1), x_of(row.ratio)))
        yield text(LEFT - 10, y + 14, row.name, "end")
        yield box(start, y + 3, max(end - start, 2), 14, COLOURS[row.verdict])
        if row.target:
            yield box(x_of(row.target) - 1, y + 1, 2, 18, "#000")
        yield text(WIDTH - 12, y + 14, f"{row.ratio:g}", "end")
    yield "</svg>"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="write nothing; fail if it is stale")
    checking = parser.parse_args().check
    rows = list(read_rows((DOCS / "performance.md").read_text(encoding="utf-8-sig")))
    chart, path = "\n".join(draw(rows)) + "\n", DOCS / "performance.svg"
    if not checking:
        path.write_text(chart, encoding="utf-8")
    elif path.read_text(encoding="utf-8-sig") == chart:
        print(f"1..1\nok 1 - the chart shows the tables' {len(rows)} ratios")
    else:
        sys.exit("The chart is stale. Run tests/bench/chart.py")


if __name__ == "__main__":
    main()
