"""Reads the public headers as groups of declarations, each under the comment that covers it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
INCLUDE = ROOT / "include" / "quiver"

COMMENT = re.compile(r"/\*.*?\*/", re.DOTALL)
MACRO = re.compile(r"#define (\w+)(\([^)]*\))?\s*(.*)", re.DOTALL)
SCAFFOLDING = re.compile(r"#(?!define)|#define QUIVER_|QV_\w+_DECLS_$|/\* clang-format")


@dataclass
class Declaration:
    code: str  # as a reader needs it: no bodies, and nothing private
    name: str
    constants: list[str] = field(default_factory=list)


@dataclass
class Group:
    comment: str = ""
    declarations: list[Declaration] = field(default_factory=list)


@dataclass
class Header:
    name: str
    comment: str
    groups: list[Group]

    @property
    def library(self) -> str:
        """Its pkg-config module. The opening comment names any but the core."""
        named = re.search(r"\blib(quiver-\w+)", self.comment)
        return named[1] if named else "quiver"


def is_whole(piece: str) -> bool:
    if piece.startswith("#"):
        return not piece.endswith("\\")
    code = COMMENT.sub("", piece).strip()
    balanced = code.count("{") == code.count("}")
    return "/*" not in code and balanced and (not code or code.endswith((";", "}")))


def pieces_of(text: str) -> Iterator[str]:
    """Each comment, macro and declaration at file scope, and "" for a blank line."""
    lines: list[str] = []
    for line in text.splitlines():
        if not lines and SCAFFOLDING.match(line):
            continue
        lines.append(line)
        if is_whole(piece := "\n".join(lines)):
            yield piece
            lines = []
    if lines:
        raise ValueError(f"this never ends: {lines[0]}")


def text_of(comment: str) -> str:
    return re.sub(r"(?m)^ \*( |$)", "", comment[2:-2]).strip()


def read_macro(name: str, parameters: str, body: str) -> Declaration:
    parameters = re.sub(r"_\b", "", parameters)
    is_constant = not parameters and not body.startswith("__")
    return Declaration(f"#define {name}{parameters} {body if is_constant else ''}".strip(), name)


def read_type(code: str, macros: dict[str, str]) -> Declaration:
    def members(use: re.Match[str]) -> str:
        lines = re.sub(r" *\\\n", "\n", macros[use[1]]).strip("\n")
        return re.sub(r"( /\*.*\*/)?$", r";\1", lines, count=1)

    def constants(use: re.Match[str]) -> str:
        rows = re.findall(r'X\((\w+), "(.*)"\)', macros[use[1]])
        width = max(len(name) for name, _ in rows) + 1
        lines = (f"    {name + ',':{width}} /* {text} */\n" for name, text in rows)
        return "{\n" + "".join(lines) + "}"

    code = re.sub(r"    (QV_\w+_);", members, code)
    code = re.sub(r"\{ (QV_\w+_MAP)\(\w+\) \}", constants, code)
    code = re.sub(r"(?m)^\n(^ +/?\*.*\n)+ .*\(\*\w+_\)\(.*\n", "", code)
    code = re.sub(r"(?m)(^\n.*/\*.*\n)?^ .*\b\w+_(\[\d+\])?;.*\n", "", code)
    code = code.replace("{\n}", "{ /* private */ }")

    bare = COMMENT.sub("", code)
    name = re.search(r"\} (\w+);", bare) or re.match(r"struct (\w+)", bare)
    listed = re.findall(r"[{,]\s*(QV_\w+)", bare) if re.match("(typedef )?enum", bare) else []
    return Declaration(code, name[1] if name else listed[0], listed)


def read_declaration(piece: str, macros: dict[str, str]) -> Declaration:
    code = re.sub(r"QV_API |QV_COLD_ ", "", piece)
    if code.startswith("static inline "):
        code = code[:code.index(" {")] + ";"
    if extern := re.match(r"QV_EXTERN(_TAG)?\((\w+)\)", code):
        return Declaration(code, extern[2] if extern[1] else f"qv_type_of({extern[2]})")
    if "{" in COMMENT.sub("", code):
        return read_type(code, macros)

    name = re.search(r"(\w+)[(;]", code)
    if not name:
        raise ValueError(f"this declares nothing: {piece}")
    code = re.sub(r"\n +", "\n" + " " * name.end(), code)
    return Declaration(code, "" if re.match(r"struct \w+;", code) else name[1])


def read_header(name: str, pieces: list[str], macros: dict[str, str]) -> Header:
    """A comment covers what follows it, as far as a blank line or another comment."""
    groups = [Group()]
    for piece in pieces[1:]:
        if not piece or piece.startswith("/*"):
            groups.append(Group(text_of(piece)))
            continue
        macro = MACRO.match(piece)
        one = read_macro(*macro.groups("")) if macro else read_declaration(piece, macros)
        if one not in groups[-1].declarations:
            groups[-1].declarations.append(one)

    shown = []
    for group in groups:
        public = [one for one in group.declarations if one.name and not one.name.endswith("_")]
        if public or (group.comment and not group.declarations):
            shown.append(Group(group.comment, public))
    return Header(name, text_of(pieces[0]), shown)


def read_headers() -> list[Header]:
    files = {path.name: list(pieces_of(path.read_text(encoding="utf-8-sig")))
             for path in sorted(INCLUDE.glob("*.h"))}
    macros = {macro[1]: macro[3]
              for pieces in files.values() for piece in pieces if (macro := MACRO.match(piece))}
    return [read_header(name, pieces, macros) for name, pieces in files.items()
            if not name.endswith("_.h")]
