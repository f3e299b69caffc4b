"""The scanner and the JSON cursor on arm64, under qemu-user."""

import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent.parent
COMPILE = ["aarch64-linux-gnu-gcc", "-std=gnu17", "-D_GNU_SOURCE", "-O2", "-Wall", "-Wconversion", "-Werror"]
FOLDERS = ["-Itests/system/cross", "-Itests/unit", "-Isrc", "-Ilib", "-Iinclude"]
SOURCES = [
    "tests/unit/io/scan_test.c",
    "src/io/json/json.c",
    "src/io/json/json_number.c",
    "lib/internal/escape.c",
]
# What the test never calls may need libraries that are not at hand for arm64.
LINK = ["-static", "-ffunction-sections", "-Wl,--gc-sections"]

pytestmark = pytest.mark.skipif(bool(os.environ.get("LAPTIME_SANITIZE")), reason="it builds its own programs")


def run(*command):
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("flags, uses_neon", [([], True), (["-DLAPTIME_PORTABLE"], False)])
def test_the_scanner_passes_its_unit_test(tmp_path, flags, uses_neon):
    assert ("arm_neon.h" in run(*COMPILE, *flags, "-M", "src/io/scan.h")) == uses_neon
    run(*COMPILE, *flags, *FOLDERS, *SOURCES, *LINK, "-o", tmp_path / "scan_test")
    assert run("qemu-aarch64", tmp_path / "scan_test").split() == [
        "masks_agree_with_a_loop_over_bytes",
        "the_cursor_finds_ends_at_every_place_in_a_block",
    ]
