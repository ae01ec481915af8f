"""Checks each #include in src/ against the table in docs/architecture.md."""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def documented_rules() -> dict[str, set[str]]:
    """Maps each folder to the folders and single headers that it may include."""
    rows = re.findall(r"^\| `src/(\w+)` \|.*\|(.*)\|$",
                      (ROOT / "docs/architecture.md").read_text(), re.MULTILINE)
    return {folder: {folder, *re.findall(r"`([\w/.]+)`", allowed)} for folder, allowed in rows}


def main() -> int:
    rules = documented_rules()
    folders = {path.name for path in (ROOT / "src").iterdir() if path.is_dir()}
    faults = [f"src/{folder} is in the table or in the tree, but not in both"
              for folder in sorted(folders ^ rules.keys())]
    for path in sorted((ROOT / "src").glob("*/**/*.[ch]")):
        folder = path.relative_to(ROOT / "src").parts[0]
        for header in re.findall(r'^#include "(.*)"', path.read_text(), re.MULTILINE):
            if not {header, header.split("/")[0]} & rules.get(folder, set()):
                faults.append(f"{path.relative_to(ROOT)} may not include {header}")
    for fault in faults:
        print(f"{fault}; see docs/architecture.md")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
