import json
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


def pytest_addoption(parser):
    parser.addoption("--update", action="store_true", help="rewrite the golden files")


class Laptime:
    """The program under test, run in a scratch folder."""

    def __init__(self, folder):
        self.program = Path(os.environ.get("LAPTIME", ROOT / "build/laptime")).resolve()
        self.folder = folder

    def write(self, name, content):
        """Bytes and text as they are, anything else as JSON."""
        if not isinstance(content, str | bytes):
            content = json.dumps(content)
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    def run(self, *arguments, status=0, **options):
        options = {"stdout": subprocess.PIPE, "timeout": 120} | options
        if "input" not in options:
            options.setdefault("stdin", subprocess.DEVNULL)
        command = [self.program, *map(str, arguments)]
        done = subprocess.run(command, cwd=self.folder, stderr=subprocess.PIPE, **options)
        done.stdout = (done.stdout or b"").decode()
        done.stderr = done.stderr.decode()
        assert done.returncode in (status if isinstance(status, tuple | range) else (status,)), done.stderr
        return done

    def tables(self, verb, *arguments, **options):
        output = self.run(verb, "--format=json", *arguments, **options).stdout
        return json.loads(output, parse_constant=lambda word: pytest.fail(f"{word} in JSON"))

    def report(self, *arguments, **options):
        return self.tables("report", *arguments, **options)


@pytest.fixture
def laptime(tmp_path):
    return Laptime(tmp_path)


@pytest.fixture
def example():
    return ROOT / "examples/transformer.json.gz"


@pytest.fixture(scope="session")
def cache():
    """Where ./dev test real installed the peers."""
    return Path(os.environ.get("LAPTIME_CACHE", ROOT / ".cache"))
