"""Check that includes point one way only, as ARCHITECTURE.md draws them."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).parent.parent
INCLUDE = re.compile(r'^#include "([^"/]+)(/?)', re.MULTILINE)

# A folder may include these, and all that they may include. "internal" is the library.
MAY_INCLUDE = {
    "internal": [],
    "base": ["internal"],
    "io": ["base"],
    "stats": ["base"],
    "core": ["stats"],
    "store": ["io", "core"],
    "read": ["store"],
    "analysis": ["core"],
    "render": ["store"],
    "run": ["read", "analysis"],
    "net": ["io"],
    "mpi": [],
    "load": ["net", "read", "mpi"],
    "cli": ["run", "load", "render"],
}


def reachable(folder: str) -> set[str]:
    return {folder}.union(*(reachable(below) for below in MAY_INCLUDE[folder]))


def faults(path: Path, folder: str) -> Iterator[str]:
    if folder not in MAY_INCLUDE:
        yield f"{folder} has no place in {Path(__file__).name}"
        return
    for included, slash in INCLUDE.findall(path.read_text(encoding="utf-8")):
        if not slash or included not in reachable(folder):
            yield f"{folder} may not include {included}"


def main() -> int:
    files = [(path, "internal") for path in ROOT.glob("lib/**/*.[ch]")]
    files += [(path, path.relative_to(ROOT).parts[1]) for path in ROOT.glob("src/**/*.[ch]")]
    found = [f"{path.relative_to(ROOT)}: {fault}" for path, folder in files for fault in faults(path, folder)]
    for line in found:
        print(line, file=sys.stderr)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
