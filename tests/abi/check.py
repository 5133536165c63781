#!/usr/bin/env python3
"""Compares the libraries with promised.txt. Whatever would break a compiled program fails.
So does a function that breaks the rule for naming those that take a struct's size."""

import argparse
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from interface import Facts, read_interface

HERE = Path(__file__).resolve().parent
INCLUDE = HERE.parents[1] / "include"
PROMISED = HERE / "promised.txt"
HOW_TO_RECORD = "ninja -C build/test record-abi"
KINDS = ["symbol", "typedef", "constant", "size", "member"]

# Besides descriptors, these may gain members at the end. qv_type may not: programs hold their own
# copies of the ones that the libraries export, at the size that they were linked with.
PASSED_WITH_THEIR_SIZE = {"qv_fact", "qv_input", "qv_state_part", "qv_trace_entry"}
MADE_ONLY_BY_THE_LIBRARY = {"qv_applicant", "qv_frame", "qv_hook_call", "qv_migration",
                            "qv_notice", "qv_timer_call"}

EXAMPLE = {"symbol qv_f": "in libquiver, void ()", "size qv_a": "8", "size qv_b_desc": "8",
           "member qv_a.x": "at 0, int", "member qv_b_desc.x": "at 0, int"}

# What is done to the example, and whether that is a break. None removes a fact.
TRIALS: list[tuple[str, dict[str, str | None], bool]] = [
    ("a removed symbol", {"symbol qv_f": None}, True),
    ("a changed signature", {"symbol qv_f": "in libquiver, void (int)"}, True),
    ("a moved member", {"member qv_a.x": "at 4, int"}, True),
    ("a struct that grows", {"size qv_a": "16", "member qv_a.y": "at 8, int"}, True),
    ("a descriptor that shrinks", {"size qv_b_desc": "4"}, True),
    ("an option in a descriptor's padding", {"member qv_b_desc.y": "at 4, int"}, True),
    ("an option past its end", {"size qv_b_desc": "16", "member qv_b_desc.y": "at 8, int"}, False),
    ("a new symbol or struct", {"symbol qv_g": "", "size qv_c": "4", "member qv_c.x": ""}, False),
]

# Headers that each break the naming rule.
MISNAMED = {
    "a size with no _sized": "QV_API int qv_f(const qv_a *a, size_t a_size);",
    "a descriptor with no _sized": "QV_API int qv_f(const qv_b_desc *desc, size_t n);",
    "_sized with no size": "QV_API int qv_f_sized(int x);",
    "_sized with no macro": "QV_API int qv_f_sized(const qv_a *a, size_t a_size);",
    "a macro that passes no size": "#define qv_f(a) qv_f_sized(a, 8)\n"
                                   "QV_API int qv_f_sized(const qv_a *a, size_t a_size);",
}


def may_grow(struct: str) -> bool:
    return struct.endswith("_desc") or struct in PASSED_WITH_THEIR_SIZE | MADE_ONLY_BY_THE_LIBRARY


def struct_in(key: str) -> str:
    return key.split()[1].split(".")[0]


def breaks(promised: Facts, now: Facts) -> Iterator[str]:
    for key, was in promised.items():
        if key not in now:
            yield f"{key} is gone"
        elif key.startswith("size ") and may_grow(struct_in(key)) and int(now[key]) > int(was):
            continue
        elif now[key] != was:
            yield f'{key} was "{was}" and is "{now[key]}"'

    for key in now.keys() - promised.keys():
        struct = struct_in(key)
        size = promised.get(f"size {struct}")
        if key.startswith("member ") and size and struct not in MADE_ONLY_BY_THE_LIBRARY:
            if int(now[key].removeprefix("at ").split(",")[0]) < int(size):
                yield f"{key} is new, within the {size} bytes that compiled programs already fill"


def misnamed(headers: str) -> Iterator[str]:
    code = re.sub(r"(?s)/\*.*?\*/", "", headers).replace("\\\n", "")
    for name, parameters in re.findall(r"QV_API [^;(#]*?(\w+)\(([^;]*)\);", code):
        takes_size = bool(re.search(r"size_t \w+_size\b|_desc \*\w+,\s+size_t", parameters))
        macro = name.removesuffix("_sized")
        if takes_size != (macro != name):
            yield f"{name} should end in _sized if, and only if, it takes a struct's size"
        elif takes_size and not (f"#define {macro}(" in code
                                 and re.search(rf"#define .*\b{name}\(.*sizeof", code)):
            yield f"{name} has no macro {macro} that passes it a sizeof"


def naming_verdicts() -> Iterator[tuple[str, list[str]]]:
    headers = "".join(path.read_text(encoding="utf-8-sig") for path in INCLUDE.glob("quiver/*.h"))
    yield "what takes a struct's size ends in _sized, and has its macro", list(misnamed(headers))
    for name, header in MISNAMED.items():
        yield f"{name} fails", [] if any(misnamed(header)) else [f"misjudged {name}"]


def record(facts: Facts) -> None:
    def place(key: str) -> tuple[int, str]:
        return min(KINDS.index(key.split()[0]), KINDS.index("size")), struct_in(key)

    lines = [f"# The binary interface on 64-bit Linux. Written by: {HOW_TO_RECORD}"]
    lines += [f"{key}: {facts[key]}" for key in sorted(facts, key=place)]
    PROMISED.write_text("\n".join(lines) + "\n")


def read_promised() -> Facts:
    lines = PROMISED.read_text(encoding="utf-8-sig").splitlines()
    return dict(line.split(": ", 1) for line in lines if line.strip() and line[0] != "#")


def verdicts(promised: Facts, now: Facts) -> Iterator[tuple[str, list[str]]]:
    found = sorted(breaks(promised, now))
    for kind in KINDS:
        count = sum(key.startswith(kind) for key in promised)
        faults = [fault for fault in found if fault.startswith(kind)]
        yield f"{count} {kind}s are as promised", faults if count else ["none is recorded"]

    for name, change, is_break in TRIALS:
        changed = {key: value for key, value in (EXAMPLE | change).items() if value is not None}
        right = any(breaks(EXAMPLE, changed)) == is_break
        yield f"{name} {'fails' if is_break else 'passes'}", [] if right else [f"misjudged {name}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("libraries", nargs="+", type=Path, help="every shared library")
    parser.add_argument("--record", action="store_true", help="rewrite promised.txt")
    options = parser.parse_args()

    now = read_interface(INCLUDE, options.libraries)
    if options.record:
        record(now)
        return

    promises = list(verdicts(read_promised(), now))
    results = [*promises, *naming_verdicts()]
    print(f"1..{len(results)}")
    for number, (name, faults) in enumerate(results, 1):
        print(f"{'not ok' if faults else 'ok'} {number} - {name}")
        sys.stderr.writelines(f"{fault}\n" for fault in faults)
    if any(faults for _, faults in promises):
        sys.exit(f"If the break is meant, record it: {HOW_TO_RECORD}")


if __name__ == "__main__":
    main()
