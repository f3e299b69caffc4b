"""Replays the fuzzer's seeds, and seeded damage to them. docs/testing.md describes the targets."""

import random
import subprocess

import pytest
from seeds import seeds, write

SEEDS = seeds()
DAMAGED_COPIES = 150
# Where no server answers, load gets as far as this.
ACCEPTED = {"options": {"0", "1", "99"}}


def replay(laptime, target, paths):
    command = [laptime.program.with_name("fuzz"), *paths]
    done = subprocess.run(command, env={"LAPTIME_FUZZ": target}, capture_output=True, timeout=600)
    statuses = [line.split()[0] for line in done.stdout.decode().splitlines()]
    assert done.returncode == 0, (paths[len(statuses) :][:1], done.stderr[-4000:].decode(errors="replace"))
    return statuses, done.stderr


def test_every_target_has_seeds(laptime):
    names = subprocess.check_output([laptime.program.with_name("fuzz")], env={}, text=True).split()
    assert sorted(names) == sorted(SEEDS)


@pytest.mark.parametrize("target", SEEDS)
def test_each_seed_is_read_to_its_end(laptime, target):
    for variants in write(laptime.folder, target, SEEDS[target]):
        statuses, messages = replay(laptime, target, variants)
        assert set(statuses) & ACCEPTED.get(target, {"0"}), messages


def damage(seed, draw):
    at = draw.randrange(1, len(seed))
    middle = draw.choice([b"", b"\0", b"\xff" * 9, b"9" * 20, b"-", b'"', draw.randbytes(1)])
    return seed[:at] + middle + (seed[at + draw.randrange(3) :] if draw.random() < 0.9 else b"")


@pytest.mark.parametrize("target", SEEDS)
def test_damaged_seeds_end_with_a_status(laptime, target):
    draw = random.Random(target)
    copies = [damage(draw.choice(draw.choice(SEEDS[target])), draw) for _ in range(DAMAGED_COPIES)]
    statuses, _ = replay(laptime, target, write(laptime.folder, target, [copies])[0])
    assert len(statuses) == DAMAGED_COPIES
    assert set(statuses) <= {"0", "1", "2", "3", "99"}
