"""Transcripts in golden/: a line "$ command", its stdout, its stderr behind "! ", and "[exit N]" if not 0.

Commands run in a copy of fixtures/. To add a case, add its command and run ./dev goldens.
"""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).parent


def transcript(command, laptime):
    environment = os.environ | {"PATH": f"{laptime.program.parent}:{os.environ['PATH']}"}
    done = subprocess.run(
        command,
        shell=True,
        cwd=laptime.folder,
        env=environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        timeout=60,
    )
    errors = "".join(f"! {line}\n" for line in done.stderr.splitlines())
    status = f"[exit {done.returncode}]\n" if done.returncode else ""
    return f"$ {command}\n{done.stdout}{errors}{status}\n"


@pytest.mark.parametrize("golden", sorted(HERE.glob("golden/*.txt")), ids=lambda path: path.stem)
def test_golden(golden, laptime, example, request):
    shutil.copytree(HERE / "fixtures", laptime.folder, dirs_exist_ok=True)
    shutil.copy(example, laptime.folder)
    expected = golden.read_text(encoding="utf-8")
    commands = [line[2:] for line in expected.splitlines() if line.startswith("$ ")]
    got = "".join(transcript(command, laptime) for command in commands)
    if request.config.getoption("--update"):
        golden.write_text(got, encoding="utf-8")
    else:
        assert commands
        assert got == expected
