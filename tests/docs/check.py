#!/usr/bin/env python3
"""Runs the programs in the manual, and compares each with the text block straight after it."""

import argparse
import difflib
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from headers import ROOT, read_headers

WARNINGS = ["-Wall", "-Wextra", "-Wpedantic", "-Werror", "-Wno-unused-parameter"]
CPP_WARNINGS = ["-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Werror"]
SECONDS_ALLOWED = 60
REFERENCE = ROOT / "docs" / "reference"  # its blocks are declarations and fragments

# The pkg-config module of each header.
MODULES = {
    "uv.h": "libuv",
    "jansson.h": "jansson",
    "lua.h": "lua5.4",
    "lauxlib.h": "lua5.4",
    "glib-object.h": "gobject-2.0",
} | {f"quiver/{header.name}": header.library for header in read_headers()}

FENCE = re.compile(r"^( *)```(\w*)[^\n]*\n(.*?)^ *```[ \t]*$", re.MULTILINE | re.DOTALL)


class Failure(Exception):
    pass


@dataclass
class Block:
    page: Path
    line: int
    language: str
    code: str
    expected: str | None = None


def read_blocks(page: Path) -> list[Block]:
    text = page.read_text(encoding="utf-8-sig")
    blocks: list[Block] = []
    end = 0
    for fence in FENCE.finditer(text):
        indent, language, body = fence.groups()
        body = re.sub(f"(?m)^{indent}", "", body)
        if language == "text" and blocks and not text[end:fence.start()].strip():
            blocks[-1].expected = body
        blocks.append(Block(page, text.count("\n", 0, fence.start()) + 1, language, body))
        end = fence.end()
    if 2 * len(blocks) != len(re.findall(r"(?m)^ *```", text)):
        sys.exit(f"{page} has a block that is never closed")
    return blocks


def output_of(command: list[str], folder: Path, **variables: str) -> str:
    try:
        done = subprocess.run(command, cwd=folder, env={**os.environ, **variables}, text=True,
                              stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                              stderr=subprocess.STDOUT, timeout=SECONDS_ALLOWED)
    except subprocess.TimeoutExpired as error:
        raise Failure(error) from error
    if done.returncode != 0:
        raise Failure(f"{command[0]} ended with {done.returncode}\n{done.stdout}")
    return done.stdout


def flags_for(code: str, build: Path) -> list[str]:
    ours = build / "meson-uninstalled"
    headers = re.findall(r"#include <(.+?)>", code)
    modules = [MODULES[header] for header in headers if header in MODULES]
    path = f"{ours}:{os.environ.get('PKG_CONFIG_PATH', '')}"
    flags = output_of(["pkg-config", "--cflags", "--libs", *modules, "quiver"], build,
                      PKG_CONFIG_PATH=path).split()
    return [*flags, "-lm", *(f"-Wl,-rpath,{flag[2:]}" for flag in flags if flag.startswith("-L"))]


def run_block(block: Block, options: argparse.Namespace, folder: Path) -> str:
    source = f"example.{block.language}"
    (folder / source).write_text(block.code)
    if block.language not in ("c", "cpp"):
        return output_of([os.path.abspath(dict(options.run)[block.language]), source], folder)
    flags = flags_for(block.code, options.build.resolve())
    command = [*options.cc.split(), "-std=gnu11", *WARNINGS, source, *flags]
    if block.language == "cpp":
        command = [*options.cxx.split(), "-std=c++17", *CPP_WARNINGS, source, *flags]
    if "#ifdef PLUGIN" in block.code:
        output_of([*command, "-DPLUGIN", "-shared", "-fPIC", "-o", "plugin.so"], folder)
    output_of(command, folder)
    return output_of(["./a.out"], folder)


def fault_in(block: Block, options: argparse.Namespace) -> str:
    """Empty if there is none. What a program prints includes its standard error."""
    try:
        with tempfile.TemporaryDirectory() as folder:
            printed = run_block(block, options, Path(folder))
    except Failure as failure:
        return str(failure)
    if block.expected is None:
        return ""
    return "".join(difflib.unified_diff(block.expected.splitlines(True), printed.splitlines(True),
                                        "expected", "printed"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", nargs="*", type=Path, help="README.md and docs by default")
    parser.add_argument("--build", type=Path, required=True)
    parser.add_argument("--cc", default="cc")
    parser.add_argument("--cxx", default="c++")
    parser.add_argument("--run", nargs=2, action="append", default=[],
                        metavar=("LANGUAGE", "PROGRAM"))
    options = parser.parse_args()

    pages = options.pages or [*ROOT.glob("README.md"), *sorted(ROOT.glob("docs/**/*.md"))]
    pages = [page for page in pages if page.resolve().parent != REFERENCE]
    languages = {"c", "cpp", *dict(options.run)}
    blocks = [block for page in pages for block in read_blocks(page) if block.language in languages]
    if not blocks:
        sys.exit("there is no program in the pages")

    print(f"1..{len(blocks)}")
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        faults = pool.map(lambda block: fault_in(block, options), blocks)
        for number, (block, fault) in enumerate(zip(blocks, faults), 1):
            place = f"{block.page.name}:{block.line}"
            print(f"{'not ok' if fault else 'ok'} {number} - the program at {place}", flush=True)
            if fault:
                print(f"{place}: {fault}", file=sys.stderr)


if __name__ == "__main__":
    main()
