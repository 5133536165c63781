"""Finds and runs the sides: the programs bench-SIDE, and the scripts node/SIDE.cjs."""

import json
import re
import shutil
import subprocess
from pathlib import Path

# What one run printed; see harness.h.
Sample = dict[str, float]


class BenchError(Exception):
    pass


def find(side: str, programs: Path) -> list[str] | None:
    """The side's command, if it is installed. A script needs the package of its own name."""
    program = programs / f"bench-{side}"
    if program.exists():
        return [str(program)]
    script = Path(__file__).parent / "node" / f"{side}.cjs"
    if not script.exists() or not shutil.which("node"):
        return None
    probe = ["node", "-e", "require.resolve(process.argv[1])", side]
    found = subprocess.run(probe, cwd=script.parent, capture_output=True).returncode == 0
    return ["node", str(script)] if found else None


def run(command: list[str], needs_display: bool = False) -> Sample:
    if needs_display:
        command = [str(Path(__file__).parent.parent / "support" / "on-display"), *command]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode != 0:
        raise BenchError(f"`{' '.join(command)}` ended with {done.returncode}\n{done.stderr}")
    sample: Sample = json.loads(done.stdout)
    if not sample["operations"] or not sample["calls"]:
        raise BenchError(f"`{' '.join(command)}` tallied no work\n{done.stderr}")
    return sample


def run_under_callgrind(command: list[str], profile: Path, needs_display: bool) -> Sample:
    """Adds "instructions" to the sample, and leaves the profile for callgrind_annotate."""
    options = ["--tool=callgrind", "--collect-atstart=no", f"--callgrind-out-file={profile}"]
    sample = run(["valgrind", *options, *command], needs_display)
    total = re.search(r"^(?:summary|totals): (\d+)", profile.read_text(), re.MULTILINE)
    return {**sample, "instructions": int(total[1]) if total else 0}


def work_done(sample: Sample) -> dict[str, float]:
    return {key: sample[key] for key in ("operations", "calls", "checksum")}
