"""Many ranks: waits, stragglers, threads, saved summaries and MPI."""

import gzip
import json
import shutil
import zlib
from pathlib import Path

from jobs import ranks
from protobuf import message
from test_export import GRAPH
from traces import span, step, trace

FIXTURES = Path(__file__).parents[1] / "fixtures"


def write_job(laptime, traces, folder="job"):
    return [
        laptime.write(f"{folder}/{(7 * index) % len(traces)}-{index}.json", each)
        for index, each in enumerate(traces)
    ]


def stragglers(tables):
    return [row for row in tables.get("findings", []) if row["kind"] == "straggler"]


def test_the_straggler_is_named_and_its_partner_is_not(laptime):
    write_job(laptime, ranks(8, slow=5))
    tables = laptime.report("job")
    assert [row["wait_ns"] // 10**6 for row in tables["ranks"]] == [8, 8, 8, 8, 8, 0, 8, 8]
    assert [row["caused_wait_ns"] // 10**6 for row in tables["ranks"]] == [0, 0, 0, 0, 24, 32, 0, 0]
    (found,) = stragglers(tables)
    assert (found["subject"], found["step_ns"]) == ("rank 5", 2_000_000)
    assert all(words in found["text"] for words in ("host node1, GPU 0", "bmm_kernel (+2.00 ms, 3.00 times"))
    reduction = next(row for row in tables["collectives"] if row["group"] == "half0")
    assert (reduction["kind"], reduction["bytes"], reduction["transfer_ns"]) == ("all-reduce", 10**6, 500_000)
    assert (reduction["bus_bytes_per_second"], tables["warnings"]) == (3e9, [])


def test_a_healthy_job_has_no_straggler(laptime):
    write_job(laptime, ranks(8))
    assert stragglers(laptime.report("job")) == []


def test_a_thousand_ranks_fit_one_screen(laptime):
    write_job(laptime, ranks(1000, slow=777, steps=2))
    lines = laptime.run("report", "job").stdout.splitlines()
    assert len(lines) <= 40
    assert any("Rank 777" in line for line in lines)


def test_gloo_collectives_are_matched_in_order_on_any_thread(laptime):
    for rank, work in enumerate((100, 400)):
        events = [step(n, 500 * n, 500) for n in range(4)] + [
            span("aten::mm", 500 * n, work) for n in range(4)
        ]
        shape = {"Input Dims": [[10, 25]], "Input type": ["c10::Half"]}
        events += [
            span(
                "gloo:all_reduce",
                500 * n + work,
                450 - work,
                "user_annotation",
                tid=2 + (n + rank) % 2,
                **shape,
            )
            for n in range(4)
        ]
        laptime.write(
            f"job/{rank}", trace(*events, distributedInfo={"rank": rank, "world_size": 2, "pg_count": 1})
        )
    tables = laptime.report("job")
    assert [(row["wait_ns"], row["caused_wait_ns"]) for row in tables["ranks"]] == [
        (1_200_000, 0),
        (0, 1_200_000),
    ]
    assert [row["subject"] for row in stragglers(tables)] == ["rank 1"]
    assert (tables["collectives"][0]["bytes"], tables["collectives"][0]["transfer_ns"]) == (500, 50_000)


def without(rank_trace, is_dropped):
    return rank_trace | {"traceEvents": [each for each in rank_trace["traceEvents"] if not is_dropped(each)]}


def test_what_cannot_be_matched_is_said(laptime):
    job = ranks(4, slow=1)
    files = write_job(laptime, job)
    assert "2 of 4 ranks are missing (1, 3)" in laptime.report(files[0], files[2])["warnings"][0]

    twice = laptime.report(*files, laptime.write("again", ranks(4)[2]))
    assert "rank 2 is given twice" in twice["warnings"][-1]
    assert ({row["wait_ns"] for row in twice["ranks"]}, stragglers(twice)) == ({None}, [])

    last = [each for each in job[3]["traceEvents"] if each["name"] == "ncclKernel"][-1]
    short = laptime.report(*files[:3], laptime.write("short", without(job[3], lambda each: each is last)))
    assert "group half1 did not record the same collectives" in short["warnings"][0]
    assert [row["transfer_ns"] for row in short["collectives"] if row["group"] == "half1"] == [None]

    nameless = [json.dumps(each).replace("Process Group Name", "unknown") for each in job]
    tables = laptime.report(*write_job(laptime, nameless, "nameless"))
    assert ("name no process group" in tables["warnings"][0], tables["ranks"][0]["wait_ns"]) == (True, None)


def test_one_unreadable_file_is_named_and_the_rest_are_reported(laptime):
    files = write_job(laptime, ranks(4))
    laptime.write(files[2], '{"schemaVersion": 1, "traceEv')
    done = laptime.run("report", "job", "--format=json", "--save=s", status=2)
    assert files[2] in done.stderr
    assert [row["rank"] for row in json.loads(done.stdout)["ranks"]] == [0, 1, 3]
    assert not (laptime.folder / "s").exists()


def test_output_does_not_depend_on_the_workers(laptime):
    write_job(laptime, ranks(12, slow=2))
    laptime.write("job/notes.txt", "hello")
    results = set()
    for jobs in 1, 2, 5:
        done = laptime.run("report", "job", f"--jobs={jobs}", "--format=json", "--save=s")
        results.add((done.stdout, done.stderr, (laptime.folder / "s").read_bytes()))
    assert len(results) == 1


def test_summaries_merge_in_any_order_into_the_report_of_the_traces(laptime, example):
    files = [*write_job(laptime, ranks(6, slow=3)), example, laptime.write("graph", GRAPH)]
    for name, part in ("a", files[:2]), ("b", files[2:5]), ("c", files[5:]):
        laptime.run("report", *part, "--save", name, "--view=tree,shapes")
    laptime.run("report", "c", "a", "--save=ca")
    for options in [], ["--format=json"], ["--view=tree,shapes"]:
        expected = laptime.run("report", *files, *options).stdout
        assert laptime.run("report", "a", "b", "c", *options).stdout == expected
        assert laptime.run("report", "b", "ca", *options).stdout == expected


def test_a_summary_keeps_its_choice_and_refuses_another(laptime, example):
    laptime.run("report", example, "--steps=5-", "--save=s")
    assert "with --steps 5-" in laptime.run("report", "s").stdout
    assert "has no spans" in laptime.run("report", "s", "--steps=6", status=2).stderr
    assert "is an input" in laptime.run("report", "s", "--save=s", status=2).stderr


def test_version_1_opens_for_good(laptime):
    """Never write these two files again. Later versions may add tables and columns, and reword findings."""
    tables = laptime.report(
        FIXTURES / "version1.summary",
        "--view="
        + ",".join(
            KEPT := json.loads((FIXTURES / "version1.json").read_text().replace("optimiser", "optimizer"))
        ),
    )
    for name, rows in KEPT.items():
        assert [{key: row[key] for key in rows[0]} for row in tables[name]] == rows


def test_a_newer_or_damaged_summary_is_refused(laptime):
    whole = gzip.decompress((FIXTURES / "version1.summary").read_bytes())
    magic = whole[:16]

    def error(content):
        return laptime.run("report", laptime.write("bad", content), status=2).stderr

    assert "version 3, and this laptime reads up to 2" in error(magic + message(3, b"", 0))
    for damaged in whole[:-9], whole[:500] + b"?" + whole[501:], gzip.compress(whole)[:-40]:
        assert "bad: the summary is cut off or damaged" in error(damaged)
    body = message(0, None, None, None, None, None, message(*[None] * 16, message(5, 1, 1)))
    assert "contradict" in error(magic + message(1, body, zlib.crc32(body)))
    body = message(0, [message(1, 0, "category", "twin")] * 2)
    assert "a row twice" in error(magic + message(1, body, zlib.crc32(body)))
    assert "bad: the summary holds no recording" in error(magic + message(2, b"", 0))


def test_without_the_plugin_only_enable_mpi_fails(laptime, example):
    laptime.program = shutil.copy(laptime.program, laptime.folder)
    assert b"libmpi.so" not in Path(laptime.program).read_bytes()
    laptime.run("report", example)
    assert "built without MPI" in laptime.run("report", example, "--enable-mpi", status=2).stderr
