"""The commands and flags in the docs of release 0.1.0 work. Never change those two lists."""

import pytest
from doc_examples import FIXTURES, RELEASED, assert_works, set_up

FOLDER = FIXTURES / "release-0.1.0"


@pytest.mark.parametrize("command", RELEASED)
def test_a_command_works(laptime, command):
    set_up(laptime)
    if command.startswith("laptime export logdir/"):
        # The changelog's step for writing over a recording.
        (laptime.folder / "trace.json.gz").unlink()
    assert_works(laptime, command)


@pytest.mark.parametrize(
    "row", (FOLDER / "flags.txt").read_text().splitlines(), ids=lambda row: row.split()[0]
)
def test_every_flag_is_taken(laptime, row):
    """Each row is a verb, and its flags with a value for those that take one. --help is read after them."""
    assert laptime.run(*row.split(), "--help").stdout.startswith("Usage:")
