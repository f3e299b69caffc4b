"""What must hold for any input, on seeded random ones. tests/unit has the same for the parts."""

import csv
import gzip
import io
import json
import random
import re
from pathlib import Path

import pytest
from profiles import call, event, interval, line, nsys_export, nvtx, plane
from saved_models import safetensors, write_model
from traces import figures, kernel, launch, span, step, trace

from results import compare, gbench, runs_csv, verdicts

NAMES = ["aten::mm", "aten::add", "a,b", 'say "hi"', "two\nlines", "=1+1", "é\r", " ", "wait", "DataLoader"]
with_seeds = pytest.mark.parametrize("seed", range(8))


def random_events(draw, count=120):
    """Spans overlap freely, but no two of one thread are equal, where the file's order would decide."""
    events = [step(number, 250 * number + 0.001, 250) for number in range(4)]
    for link, start in enumerate(draw.sample(range(1000), count)):
        name, dur = draw.choice(NAMES), draw.choice([0, 1, 5, 40, 300]) * draw.randrange(1, 4)
        shapes = {"Input Dims": [[2, 3], [3, draw.randrange(4, 7)]]}
        events.append(
            span(name, start, dur, draw.choice(["cpu_op", "python_function"]), 1, link % 2 + 1, **shapes)
        )
        if draw.random() < 0.5:
            work = kernel(f"{name}_kernel", start + 9.5, dur + 1, draw.choice([7, 8]), correlation=link)
            events += [launch(start + 0.5, link), work | {"pid": draw.choice([0, 9, 10])}]
    return events


def covered(events):
    instants = set()
    for each in events:
        instants.update(range(round(each["ts"]), round(each["ts"] + each["dur"])))
    return len(instants)


@with_seeds
def test_self_times_add_up_to_the_covered_time(laptime, seed):
    draw = random.Random(seed)
    events = [
        span(draw.choice(NAMES), draw.randrange(2000), draw.randrange(60), tid=draw.randrange(3))
        for _ in range(200)
    ]
    rows = laptime.report(laptime.write("trace", events))["ops"]
    threads = [[each for each in events if each["tid"] == tid] for tid in range(3)]
    assert sum(row["self_ns"] for row in rows) == 1000 * sum(map(covered, threads))
    assert sum(row["total_ns"] for row in rows) == 1000 * sum(each["dur"] for each in events)


def views_of(laptime):
    text = laptime.run("report", "--help").stdout
    names = re.findall(r"^  (\w+) ", text[text.index("Views:") :], re.MULTILINE)
    return [name for name in names if name not in ("overview", "metrics")]


@with_seeds
def test_the_order_of_events_changes_no_table(laptime, seed):
    draw, views = random.Random(seed), f"--view={','.join(views_of(laptime))}"
    events = random_events(draw)
    expected = laptime.report(laptime.write("trace", trace(*events)), views)
    draw.shuffle(events)
    assert laptime.report(laptime.write("trace", trace(*events)), views) == expected
    assert expected["gpu"] and expected["tree"] and expected["steps"]


@with_seeds
def test_summaries_merge_in_any_grouping(laptime, seed):
    draw = random.Random(seed)
    parts = [
        laptime.write(f"{rank}.json", trace(*random_events(draw, 30), distributedInfo={"rank": rank}))
        for rank in range(6)
    ]
    expected = laptime.report(*parts)
    while len(parts) > 1:
        draw.shuffle(parts)
        taken, saved = draw.randrange(2, 4), f"{len(parts)}.summary"
        laptime.run("report", *parts[:taken], "--save", saved)
        parts[:taken] = [saved]
    assert laptime.report(*parts) == expected


@with_seeds
@pytest.mark.parametrize("options", [[], ["--paired"], ["--stat=mean"], ["--rule=nvbench"]])
def test_swapping_the_sides_swaps_fast_and_slow(laptime, seed, options):
    draw = random.Random(seed)
    runs, samples = draw.randrange(1 + ("--paired" in options), 9), draw.randrange(2, 14)

    def side(slope):
        return {
            f"b{i}": [[draw.uniform(1, 1.05) * slope**i for _ in range(samples)] for _ in range(runs)]
            for i in range(-20, 20)
        }

    ref, cmp = runs_csv(side(1)), runs_csv(side(1.02))
    there = verdicts(compare(laptime, ref, cmp, *options))
    swapped = {name: {"FAST": "SLOW", "SLOW": "FAST"}.get(word, word) for name, word in there.items()}
    assert {"FAST", "SLOW"} <= set(there.values())
    assert verdicts(compare(laptime, cmp, ref, *options)) == swapped


@pytest.mark.parametrize("seed", range(2))
def test_every_csv_is_a_rectangle(laptime, seed):
    draw = random.Random(seed)
    a, b = (laptime.write(name, trace(*random_events(draw))) for name in ("a,\n", 'b"'))
    log = laptime.write(
        "log", interval(*(call(n, 9 * n, 9 * n + 5, [n], [n + 1]) for n in range(10)), names=NAMES)
    )
    results = laptime.write("results", gbench({f"{name}/{name}:{name}": [1, 2] for name in NAMES}))
    scrape = laptime.write("scrape", '# TYPE a gauge\na{b="x,\\"\\n"} 1\n')
    weights = laptime.write("weights", safetensors(**dict.fromkeys(NAMES, b"12")))
    model = write_model(laptime, "model", {name: [1.0] for name in NAMES})
    commands = [["report", a, b, log, results, f"--view={view}"] for view in views_of(laptime)]
    commands += [["compare", a, b, f"--view={view}"] for view in ("comparisons", "causes", "kinds")]
    commands += [["compare", results, results], ["report", scrape], ["export", a, b, log]]
    views = "models", "signatures", "tensors", "operations", "differences"
    commands += [["model", model, weights, f"--view={view}"] for view in views]
    for command in commands:
        text = laptime.run(*command, "--format=csv", status=(0, 1)).stdout
        rows = list(csv.reader(io.StringIO(text, newline=""), strict=True))
        assert {len(row) for row in rows} == {len(rows[0])}, command


def cuttable(laptime, form):
    """A trace in which each name has one span. Two are enough, since a cut leaves nothing of what follows."""
    spans = [(f"op{n}", 10 * n, n + 1) for n in range(2)]
    text = json.dumps(trace(*({"ph": "X", "name": name, "ts": ts, "dur": dur} for name, ts, dur in spans)))
    if form == "xplane":
        return b"".join(plane(f"/host:{each[0]}", line("t", event(*each))) for each in spans)
    if form == "mediapipe":
        names = [name for name, _, _ in spans]
        return b"".join(interval(call(n, ts, ts + dur), names=names) for n, (_, ts, dur) in enumerate(spans))
    if form == "nsys":
        ranges = [nvtx(name, ts, ts + dur) for name, ts, dur in spans]
        return Path(nsys_export(laptime.folder / "made", NVTX_EVENTS=ranges)).read_bytes()
    if form == "summary":
        laptime.run("report", laptime.write("json", text), "--save=made")
        return (laptime.folder / "made").read_bytes()
    return {"json": text.encode(), "gzip": gzip.compress(text.encode()), "utf-16": text.encode("utf-16")}[
        form
    ]


@pytest.mark.parametrize("form", ["json", "gzip", "utf-16", "xplane", "mediapipe", "nsys", "summary"])
def test_a_trace_cut_at_any_byte_gives_a_part_of_the_whole_or_an_error(laptime, form):
    content = cuttable(laptime, form)
    whole = figures(laptime.report(laptime.write("cut", content)))
    assert len(whole) == 2
    # An odd stride cuts UTF-16 both between and within its units.
    for size in range(0, len(content), {"utf-16": 3, "nsys": 197}.get(form, 1)):
        done = laptime.run("report", laptime.write("cut", content[:size]), "--format=json", status=(0, 2))
        if done.returncode:
            assert (done.stderr[:14], done.stdout) == ("laptime: cut: ", ""), size
            continue
        part = figures(json.loads(done.stdout))
        assert part.items() <= whole.items(), size
        # A protobuf that ends between two of its parts is a whole file.
        assert "cut off" in done.stderr or content[size] == 0x0A or part == whole, size


@pytest.mark.parametrize("earlier", ['"args":{}', '"args": {}'])
def test_the_place_of_damage_does_not_depend_on_earlier_events(laptime, earlier):
    event = '{"ph": "X", "name": "a", "pid": 1, "tid": 1, "ts": 1, "dur": 1, %s}'
    text = "[" + ",\n".join(event % args for args in (earlier, '"args": {broken', earlier)) + "]"
    (warning,) = laptime.report(laptime.write("t.json", text))["warnings"]
    assert f"at byte {text.index('{broken')})" in warning
