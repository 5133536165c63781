#!/usr/bin/env python3
"""Checks that the reference is fresh and complete, and that the manual's links lead somewhere."""

import argparse
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from anchors import anchors_of
from headers import INCLUDE, ROOT, read_headers
from reference import COMMAND, FOLDER, write_pages

BLOCK = re.compile(r"^ *```.*?^ *```", re.MULTILINE | re.DOTALL)

Pages = dict[str, str]


def read(path: Path) -> str:
    return path.read_text(encoding="utf-8-sig")


def stale_pages(pages: Pages) -> Iterator[str]:
    fresh = write_pages(read_headers())
    for name in sorted(fresh.keys() | pages.keys()):
        if fresh.get(name) != pages.get(name):
            yield f"docs/reference/{name} is stale: run {COMMAND}"


def page_declaring(name: str, pages: Pages) -> str:
    """By way of the index. Empty if either lacks it."""
    listed = [name]
    if declared := re.fullmatch(r"qv_type_of_([^_]\w*)", name):
        name = declared[1]
        listed = [name, f"qv_type_of({name})"]
    for entry in listed:
        link = re.search(rf"(?m)^\[`{re.escape(entry)}`\]\((\w+\.md)#", pages["README.md"])
        page = pages[link[1]] if link else ""
        if any(re.search(rf"\b{name}\b", block) for block in BLOCK.findall(page)):
            return page
    return ""


def is_documented(symbol: str, module: str, pages: Pages) -> bool:
    """libquiver-json also defines the types that servers and bridges save, some of them private.
    The core defines the database's types, which scripts and loads need too."""
    page = page_declaring(symbol, pages)
    if symbol in ("qv_type_of_qv_put_away", "qv_type_of_qv_subtrees"):
        return bool(page)
    if module == "quiver-json" and symbol.startswith("qv_type_of_"):
        private = read(INCLUDE.parent.parent / "src/json/library_types.h")
        return bool(page) or f"({symbol.removeprefix('qv_type_of_')});" in private
    return f"Library: `{module}`" in page


def missing_symbols(libraries: list[Path], pages: Pages) -> Iterator[str]:
    for library in libraries:
        listing = subprocess.run(["nm", "-g", "--defined-only", library], text=True, check=True,
                                 stdout=subprocess.PIPE).stdout
        symbols = re.findall(r"(?m) (qv_[^_]\w*|luaopen_\w+)$", listing)
        module = library.name.removeprefix("lib").split(".")[0]
        if not symbols:
            yield f"{library} exports nothing"
        for symbol in symbols:
            if symbol[-1] != "_" and not is_documented(symbol, module, pages):
                yield f"{symbol} is on no page about {module}"


def missing_macros(pages: Pages) -> Iterator[str]:
    for header in sorted(INCLUDE.glob("*.h")):
        for macro in re.findall(r"(?mi)^# *define (qv_\w*[^\W_])\b", read(header)):
            if not page_declaring(macro, pages):
                yield f"{macro}, from {header.name}, is missing"


def private_names(pages: Pages) -> Iterator[str]:
    for name, text in pages.items():
        yield from (f"{name} shows {private}" for private in re.findall(r"\b[^\W_]\w*_\b", text))


def without_blocks(page: Path) -> str:
    return BLOCK.sub("", read(page))


def broken_links() -> Iterator[str]:
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]:
        links = re.findall(r"[^[]\]\((?!http)([^)#]*)#?([^)]*)\)", without_blocks(page))
        for file, anchor in links:
            target = page.parent / (file or page.name)
            if not target.exists():
                yield f"{page.name} links to {file}, which is not there"
            elif anchor and anchor not in anchors_of(re.findall(r"(?m)^#+ (.*)",
                                                                without_blocks(target))):
                yield f"{page.name} links to {file}#{anchor}, which is no heading"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("libraries", nargs="+", type=Path)
    libraries = parser.parse_args().libraries

    pages = {page.name: read(page) for page in FOLDER.glob("*.md")}
    results = {
        "the reference is as the headers give it": list(stale_pages(pages)),
        "it has every symbol, under its library": list(missing_symbols(libraries, pages)),
        "it has every public macro": list(missing_macros(pages)),
        "it has no name that ends in an underscore": list(private_names(pages)),
        "every link leads to a file and a heading": list(broken_links()),
    }
    print(f"1..{len(results)}")
    for number, (name, faults) in enumerate(results.items(), 1):
        print(f"{'not ok' if faults else 'ok'} {number} - {name}")
        sys.stderr.writelines(f"{fault}\n" for fault in faults)


if __name__ == "__main__":
    main()
