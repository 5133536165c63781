#!/usr/bin/env python3
"""Writes docs/reference from the headers."""

import re
from itertools import groupby

from anchors import anchors_of
from headers import ROOT, Group, Header, read_headers

FOLDER = ROOT / "docs" / "reference"
COMMAND = "tests/docs/reference.py"
NOTICE = f"<!-- Written from the headers by {COMMAND}. Edit those, and run it. -->"

INTRODUCTION = """\
Read the [conventions](base.md) first: they say who owns what, how a call fails and what a callback
may call, wherever a comment does not.

A macro is shown without its body. Its `T` is the name of a declared type. Its `...` is a type's
name and a value, as in `qv_set(w, orc, Health, {.hp = 30})`, or else members of the descriptor, as
in `qv_observe(w, .once = true)`."""

CODE = re.compile(r"""`[^`]*`
    | (?:<quiver/)?\b(?P<header>\w+)\.h\b>?
    | docs/(?P<page>\w+\.md)
    | \{\.[^\n]*\}
    | \b(?P<name>(?:qv|QV|QUIVER)_\w+)(?P<arguments>\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\))?
    | (?P<markup>[*<])""", re.VERBOSE)

# Where each name is described, such as {"qv_set": "entity.md#qv_set"}.
Places = dict[str, str]


def page_of(header: Header) -> str:
    return header.name.removesuffix(".h") + ".md"


def is_subtitle(group: Group) -> bool:
    return not group.declarations and not group.comment.endswith(".")


def heading_of(group: Group) -> str:
    """Leaves out a macro's function, and a type's qv_type."""
    if not group.declarations:
        return group.comment if is_subtitle(group) else ""
    names = list(dict.fromkeys(one.name for one in group.declarations))
    stems = {name: re.sub(r"^qv_type_of\((.*)\)$|_(sized|values?|types?)$", r"\1", name)
             for name in names}
    shown = [name for name in names if stems[name] == name or stems[name] not in names]
    return ", ".join(f"`{name}`" for name in shown)


def places_of(headers: list[Header]) -> Places:
    places: Places = {}
    for header in headers:
        groups = [group for group in header.groups if heading_of(group)]
        for group, anchor in zip(groups, anchors_of(map(heading_of, groups))):
            for one in group.declarations:
                for name in [one.name, *one.constants]:
                    if name not in places or "{" in one.code:
                        places[name] = f"{page_of(header)}#{anchor}"
    return places


def prose(comment: str, page: str, places: Places) -> str:
    """Marks the code in a comment, and links to what other pages describe."""
    def mark(found: re.Match[str]) -> str:
        if found["markup"]:
            return "\\" + found[0]
        if found["header"]:
            return f"[`{found[0]}`]({found['header']}.md)"
        if found["page"]:
            return f"[{found[0]}](../{found['page']})"
        place = "" if found["arguments"] else places.get(found["name"], "")
        if place and not place.startswith((page, "base.md")):
            return f"[`{found[0]}`]({place})"
        return f"`{found[0].strip('`')}`"

    parts = []
    for is_example, run in groupby(comment.split("\n\n"), lambda part: part.startswith("    ")):
        text = "\n\n".join(run)
        parts.append(block(re.sub("(?m)^    ", "", text)) if is_example else CODE.sub(mark, text))
    return "\n\n".join(parts)


def block(code: str) -> str:
    return f"```c\n{code}\n```"


def write_page(header: Header, places: Places) -> str:
    page = page_of(header)
    level = "##"
    parts = [NOTICE, f"# `<quiver/{header.name}>`",
             f"Library: `{header.library}`. [Source](../../include/quiver/{header.name}). "
             "[Index](README.md). [Conventions](base.md).",
             prose(header.comment, page, places)]
    for group in header.groups:
        if is_subtitle(group):
            parts.append(f"## {group.comment}")
            level = "###"
            continue
        if group.declarations:
            parts += [f"{level} {heading_of(group)}",
                      block("\n".join(one.code for one in group.declarations))]
        else:
            parts.append("---")
        parts.append(prose(group.comment, page, places))
    return "\n\n".join(filter(None, parts)) + "\n"


def write_index(headers: list[Header], places: Places) -> str:
    def order(name: str) -> str:
        return name.upper().removeprefix("QV_")

    rows = ["| Header | Library | About |", "|---|---|---|"]
    for header in sorted(headers, key=lambda header: header.library):
        sentence = re.split(r"(?<=\.)\s", header.comment)[0].replace("\n", " ")
        rows.append(f"| [`{header.name}`]({page_of(header)}) | `{header.library}` "
                    f"| {prose(sentence, '', {})} |")

    parts = [NOTICE, "# API reference", INTRODUCTION, "## Headers",
             "A library's name is also its pkg-config module. `<quiver/quiver.h>` includes the "
             "core.", "\n".join(rows), "## Names"]
    for letter, names in groupby(sorted(places, key=order), lambda name: order(name)[0]):
        parts += [f"### {letter}", ",\n".join(f"[`{name}`]({places[name]})" for name in names)]
    return "\n\n".join(parts) + "\n"


def write_pages(headers: list[Header]) -> dict[str, str]:
    places = places_of(headers)
    pages = {page_of(header): write_page(header, places) for header in headers}
    return pages | {"README.md": write_index(headers, places)}


def main() -> None:
    pages = write_pages(read_headers())
    FOLDER.mkdir(exist_ok=True)
    for old in FOLDER.glob("*.md"):
        old.unlink()
    for name, text in pages.items():
        (FOLDER / name).write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
