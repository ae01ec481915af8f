"""Runs the built kprof on the stand-in driver, for the examples and the benchmarks."""

import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"
KPROF = BUILD / "bin" / "kprof"


def standin_environment(folder: Path, scenario: str) -> dict[str, str]:
    """Makes ./app in the folder the stand-in's program, and the folder the user's home."""
    (folder / "scenario").write_text(scenario)
    if not (folder / "app").exists():
        (folder / "app").symlink_to(BUILD / "standin" / "app")
    return {"PATH": os.environ["PATH"], "HOME": str(folder),
            "LD_LIBRARY_PATH": str(BUILD / "standin" / "driver"),
            "KPROF_CUPTI": str(BUILD / "standin" / "cupti" / "libcupti.so.13"),
            "STANDIN_SCENARIO": str(folder / "scenario")}


def run_live(folder: Path, options: list[str], program: str, scenario: str = "") -> str:
    """Runs `kprof OPTIONS ./app -f program` in the folder, and returns its output."""
    (folder / "program").write_text(program)
    done = subprocess.run([KPROF, *options, "./app", "-f", "program"], cwd=folder, text=True,
                          env=standin_environment(folder, scenario), stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT)
    if done.returncode != 0:
        raise SystemExit(f"kprof {' '.join(options)} failed:\n{done.stdout}")
    return done.stdout
