"""Check that includes point one way only, as ARCHITECTURE.md draws them, and form no cycle.
Also check that only the files called platform use what only Linux has.

Usage: check_includes.py [ROOT]
"""

import re
import sys
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

INCLUDE = re.compile(r'^#include "([^"]+)"', re.MULTILINE)
LINUX_ONLY = re.compile(
    r'"/proc\b|<(sys/(epoll|eventfd|prctl|queue|random|syscall|sysinfo|timerfd)|linux/\w+|malloc|stdio_ext)\.h>'
    r"|\b(accept4|basename|fopencookie|getentropy|gettid|memfd_create|mremap|pipe2|posix_fa\w+|ppoll"
    r"|sched_[gs]et\w+|secure_getenv|sigtimedwait|syscall|f(read|write|puts)_unlocked)\("
    r"|\b(MADV_HUGEPAGE|MAP_POPULATE|O_TMPFILE|SOCK_CLOEXEC|SOCK_NONBLOCK|st_[acm]tim)\b"
)

# A folder may include these, and all that they may include. "internal" is the library.
MAY_INCLUDE = {
    "internal": [],
    "base": ["internal"],
    "stats": ["base"],
    "mpi": ["base"],
    "io": ["base"],
    "net": ["io"],
    "output": ["io"],
    "trace": ["io", "stats"],
    "replay": ["trace"],
    "summary": ["replay"],
    "analysis": ["summary"],
    "export": ["trace", "output"],
    "results": ["io", "stats"],
    "metrics": ["output"],
    "model": ["output"],
    "input": ["analysis", "results", "metrics", "mpi"],
    "report": ["summary", "results", "metrics"],
    "compare": ["input", "report", "net"],
    "history": ["compare"],
    "load": ["net", "stats", "metrics", "mpi"],
    "record": ["io"],
    "cli": ["history", "record", "load", "export", "model"],
}


def reachable(folder: str) -> set[str]:
    return {folder}.union(*(reachable(below) for below in MAY_INCLUDE[folder]))


def layer_faults(folder: str, includes: list[str]) -> Iterator[str]:
    if folder not in MAY_INCLUDE:
        yield f"{folder} has no place in {Path(__file__).name}"
        return
    for included in includes:
        if included.partition("/")[0] not in reachable(folder):
            yield f"{folder} may not include {included}"


def module_of(path: str) -> str:
    """A source file and its header are one module."""
    return path.rpartition(".")[0]


def faults(root: Path) -> Iterator[str]:
    uses: dict[str, set[str]] = {}
    for path in sorted([*root.glob("lib/**/*.[ch]"), *root.glob("src/**/*.[ch]")]):
        top, *parts = path.relative_to(root).parts
        text = path.read_text(encoding="utf-8")
        if path.stem != "platform" and (used := LINUX_ONLY.search(text)):
            yield f"{path.relative_to(root)}: {used[0].strip('(')} belongs in a function of platform.c"
        includes = INCLUDE.findall(text)
        for fault in layer_faults("internal" if top == "lib" else parts[0], includes):
            yield f"{path.relative_to(root)}: {fault}"
        module = module_of("/".join(parts))
        uses.setdefault(module, set()).update({module_of(included) for included in includes} - {module})
    try:
        TopologicalSorter(uses).prepare()
    except CycleError as error:
        yield "a cycle of includes: " + " -> ".join(reversed(error.args[1]))


def main() -> int:
    found = list(faults(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent.parent))
    for line in found:
        print(line, file=sys.stderr)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
