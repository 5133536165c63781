#!/usr/bin/env python3
"""Types into the settings example, through a pipe and through a terminal."""

import os
import pty
import select
import subprocess
import sys
import termios

CLEAR, UNDO, REDO, REVERT, UP, QUIT = "\x15", "\x1a", "\x19", "\x12", "\x1b[A", "\x03"

# What is typed, and what the form then shows.
CASES = {
    "an unchanged form has nothing to apply or undo": ("\n", ["settings\n", "( Apply )  ( Undo )"]),
    "a valid change enables Apply": ("s", ["(changed)", "[arenas ", "[ Apply ]  [ Undo ]"]),
    "a change that is typed back disables it": ("s\x7f", ["( Apply )"]),
    "Enter applies": ("s\t\b1\n", ["( Apply )", "In force: arenas on port 7001"]),
    "a value out of range cannot be applied": ("s\t0\n", ["to 65535", "( Apply )", ": arena on"]),
    "nor can text that is no number": (f"s{UP}x\n", ["[2.5x ", "of seconds", ": arena on"]),
    "nor a blank name": (f"{CLEAR} \n", ["needs a name", ": arena on"]),
    "a half-typed number is not rewritten": (f"{UP}{CLEAR}1.\n", ["[1. ", "after 1 s"]),
    "undo goes back field by field": (f"s\tx{UNDO}", ["[arenas ", "> Port     [7000 ", "[ Apply"]),
    "and stops at the start": (f"s\tx{UNDO * 3}", ["> Name     [arena ", "( Apply )  ( Undo )"]),
    "redo goes forward again": (f"s\tx{UNDO * 2}{REDO}", ["[arenas ", "[7000 ", "[ Redo ]"]),
    "typing after an undo is a new step": (f"s\t{UNDO}t{REDO}{UNDO}", ["[arena ", "( Undo )"]),
    "undo leaves what is in force": (f"s\n{UNDO}", ["[arena ", "[ Apply ]", ": arenas on"]),
    "revert puts back every field": (f"s\tx{REVERT}", ["[arena ", "[7000 ", "( Apply )"]),
    "one undo takes back a whole revert": (f"s\tx{REVERT}{UNDO}", ["[arenas ", "[7000x "]),
    "a field holds 24 characters": ("x" * 99, ["[arena" + "x" * 19 + "]"]),
}


def fault_when_piped(keys: str, wanted: list[str]) -> str:
    done = subprocess.run(sys.argv[1], input=keys, text=True, capture_output=True, timeout=60)
    good = done.returncode == 0 and not done.stderr and all(w in done.stdout for w in wanted)
    return "" if good else f"wanted {wanted} in:\n{done.stdout}{done.stderr}"


def shows(terminal: int, wanted: bytes) -> bool:
    seen = b""
    while wanted not in seen and select.select([terminal], [], [], 20)[0]:
        seen += os.read(terminal, 4096)
    return wanted in seen


def fault_on_a_terminal() -> str:
    ours, theirs = pty.openpty()
    mode = termios.tcgetattr(theirs)
    with subprocess.Popen(sys.argv[1], stdin=theirs, stdout=theirs) as program:
        for keys, wanted in [("", b"^C quit"), ("s", b"[ Apply ]"), (QUIT, b"\x1b[?1049l")]:
            os.write(ours, keys.encode())
            if not shows(ours, wanted):
                program.kill()
                return f"it never showed {wanted!r}"
    restored = termios.tcgetattr(theirs) == mode
    return "" if program.returncode == 0 and restored else "it did not leave cleanly"


def main() -> None:
    faults = {name: fault_when_piped(*case) for name, case in CASES.items()}
    faults["on a terminal it redraws for a key, and restores the mode"] = fault_on_a_terminal()
    print(f"1..{len(faults)}")
    for number, (name, fault) in enumerate(faults.items(), 1):
        print(f"{'not ok' if fault else 'ok'} {number} - {name}")
        if fault:
            print(f"{name}: {fault}", file=sys.stderr)


if __name__ == "__main__":
    main()
