"""laptime history, on made-up commits with a fixed noise."""

import json
import random

import pytest
from compare.test_compare_traces import on_cpu

from results import gbench, verdicts


def commit(index, machine=1, context=None, **factors):
    draw = random.Random(index)
    times = {name: [1000 * machine * factors.get(name, 1) * draw.uniform(1, 1.005)] for name in "abcd"}
    return gbench({name: time for name, time in times.items() if time[0]}, **(context or {}))


def write(laptime, commits):
    for index, content in enumerate(commits):
        laptime.write(f"past/{index}.json", content)
    return "past"


def steps(laptime, commits, *options, columns=("name", "commit", "verdict", "origin"), status=0):
    tables = laptime.tables("history", write(laptime, commits), *options, status=status)
    return [tuple(row[column] for column in columns) for row in tables.get("changes", [])]


def check(laptime, new, *options, status):
    return laptime.tables(
        "history", "past", "--check", laptime.write("new.json", new), *options, status=status
    )


def test_a_step_and_its_revert_are_found_and_a_spike_is_not(laptime):
    commits = [commit(i, a=1.2 if 50 <= i < 62 else 1, b=3 if i == 20 else 1) for i in range(120)]
    assert steps(laptime, commits) == [("a", "50", "SLOW", "code"), ("a", "62", "FAST", "code")]
    figures = steps(
        laptime, commits, "--fail-on=slow", columns=("index", "previous", "ref", "change"), status=1
    )
    assert figures[0] == (50, "49", pytest.approx(1e-6, rel=0.01), pytest.approx(0.2, abs=0.01))
    assert steps(laptime, commits, "--threshold=a=30%", "--fail-on=slow") == []


@pytest.mark.parametrize(("count", "at"), [(14, 9), (20, 10), (40, 35)])
def test_a_plain_step_is_found_in_a_short_history_that_drifts(laptime, count, at):
    commits = [commit(i, a=(2 if i >= at else 1) * (1 + abs(i - at) / 1000)) for i in range(count)]
    assert [row for row in steps(laptime, commits) if row[2] == "SLOW"] == [("a", str(at), "SLOW", "code")]


def test_a_benchmark_that_stayed_while_the_suite_moved_has_no_change(laptime):
    commits = [commit(i, 0.9 if i >= 20 else 1, a=1.012 / 0.9 if i >= 20 else 1) for i in range(40)]
    assert steps(laptime, commits) == [(None, "20", "FAST", "shared")]


def test_benchmarks_that_a_filter_hides_still_take_out_the_machine(laptime):
    draw = random.Random(1)
    commits = [commit(i, draw.uniform(1, 1.4), c=1.05 if i >= 30 else 1) for i in range(60)]
    assert steps(laptime, commits, "--filter=c") == [("c", "30", "SLOW", "code")]


@pytest.mark.parametrize(
    ("field", "origin"), [("host_name", "machine"), ("library_version", "setup"), ("date", "shared")]
)
def test_a_step_of_the_whole_suite(laptime, field, origin):
    commits = [commit(i, 1.3 if i >= 20 else 1, {field: "new" if i >= 20 else "old"}) for i in range(40)]
    note = None if origin == "shared" else f"{field} changed from old to new"
    assert steps(laptime, commits, columns=("scope", "name", "index", "origin", "note")) == [
        ("suite", None, 20, origin, note)
    ]


def test_a_step_of_the_suite_does_not_count_towards_a_benchmarks_own(laptime):
    commits = [commit(i, 0.5 if i >= 30 else 1, a=1.2 if i >= 20 else 1) for i in range(70)]
    own, suite = steps(laptime, commits, columns=("name", "index", "ref", "cmp"))
    assert own == ("a", 20, pytest.approx(1e-6, rel=0.01), pytest.approx(1.2e-6, rel=0.01))
    assert suite[:2] == (None, 30)


def test_the_code_is_not_blamed_where_another_suite_moved_as_a_whole(laptime):
    def entries(*moving):
        return [
            {
                "commit": {"id": f"c{i}"},
                "date": 1 + i,
                "benches": [
                    {"name": name, "unit": "ms", "value": 1 + (name in moving and i >= 15)} for name in "abc"
                ],
            }
            for i in range(30)
        ]

    suites = {"One": entries("a"), "All": entries(*"abc")}
    laptime.write("data.js", "window.BENCHMARK_DATA = " + json.dumps({"entries": suites}))
    rows = laptime.tables("history", "data.js")["changes"]
    assert [(row["name"], row["origin"]) for row in rows] == [("One:a", "shared"), (None, "shared")]


def asv(index, commit_hash, **results):
    return {"commit_hash": commit_hash, "date": 1 + index, "results": results}


def test_the_code_is_not_blamed_between_two_runs_of_one_commit(laptime):
    commits = [asv(i, "nightly", time_a=1 + (i >= 12), time_b=1, time_c=1) for i in range(30)]
    assert steps(laptime, commits) == [("time_a", "nightly", "SLOW", "unknown")]


@pytest.mark.parametrize("machines", [["slow"], ["slow", "steady"]])
def test_a_folder_for_each_machine(laptime, machines):
    laptime.write("results/benchmarks.json", {"version": 2})
    for machine in machines:
        laptime.write(f"results/{machine}/machine.json", {"machine": machine})
        for i in range(30):
            seconds = 1 + (machine == "slow" and i >= 12)
            laptime.write(f"results/{machine}/{i}.json", asv(i, f"c{i}", time_a=seconds))
    tables = laptime.tables("history", "results")
    name = "slow:time_a" if len(machines) > 1 else "time_a"
    assert [(row["name"], row["commit"]) for row in tables["changes"]] == [(name, "c12")]
    assert tables["warnings"] == []
    new = laptime.write("results/slow/new.json", asv(30, "new", time_a=3))
    assert verdicts(laptime.tables("history", "results", "--check", new, status=1))[name] == "SLOW"


@pytest.mark.parametrize("name", ["bench.{}.json", "{}/results.json"])
def test_files_whose_names_start_alike_are_told_apart(laptime, name):
    paths = [laptime.write("past/" + name.format(i), commit(i, a=1 + (i >= 12))) for i in range(30)]
    (row,) = laptime.tables("history", *paths)["changes"]
    assert (row["commit"], row["origin"]) == (name.format(12), "code")


def test_too_few_commits_are_not_said_to_have_no_step(laptime):
    screen = laptime.run("history", write(laptime, (commit(i, a=1 + (i > 5)) for i in range(12)))).stdout
    assert screen.startswith("A change takes 14 commits to show, and the history has 12.")


def test_gaps_and_a_broken_file(laptime):
    commits = [commit(i, a=0 if i < 5 or i == 20 else 1 + (i > 20)) for i in range(40)]
    commits[21] = json.dumps(commits[21])[:90]
    assert steps(laptime, commits, columns=("name", "previous", "commit")) == [("a", "19", "22")]
    assert "skipped 1 broken file: past/21.json" in laptime.run("history", "past").stderr
    laptime.run("history", "past", "--check", "past/21.json", status=2)


def test_allocations_from_none_and_a_metric_of_unknown_direction(laptime):
    commits = [f"BenchmarkA 1 9 ns/op {2 * (i >= 10)} allocs/op {5 + (i >= 12)} hits\n" for i in range(24)]
    columns = ("metric", "index", "verdict", "ref", "cmp")
    assert steps(laptime, commits, columns=columns) == [
        ("allocs/op", 10, "SLOW", 0, 2),
        ("hits", 12, "UNSURE", 5, 6),
    ]
    assert steps(laptime, commits, "--better=higher", columns=("verdict",))[1] == ("FAST",)


def test_a_commit_may_be_several_files_or_a_folder(laptime):
    for i in range(30):
        laptime.write(f"files/v1.{i}.json", commit(i))
        laptime.write(f"files/v1.{i}.txt", f"BenchmarkGo 1 {100 + 50 * (i >= 15)} ns/op\n")
        for run in 0, 100:
            laptime.write(f"folders/{i}/{run}.json", commit(i + run, b=1 + (i >= 15)))
    for folder, label in ("files", "v1.15"), ("folders", "15"):
        (row,) = laptime.tables("history", folder)["changes"]
        assert (row["index"], row["commit"]) == (15, label)


def test_asv_is_ordered_by_date(laptime):
    commits = [
        {"commit_hash": f"c{i}", "date": 1 + i, "results": {"time_a": 1 + (i >= 12)}} for i in range(30)
    ]
    assert steps(laptime, reversed(commits)) == [("time_a", "c12", "SLOW", "unknown")]


def test_data_js_with_two_suites(laptime):
    def entries(tool, unit):
        return [
            {
                "commit": {"id": f"c{i}"},
                "date": 1 + i,
                "tool": tool,
                "benches": [{"name": "a", "unit": unit, "value": 100 - 20 * (i >= 15)}],
            }
            for i in range(30)
        ]

    suites = {"Py": entries("pytest", "iter/sec"), "Own": entries("customSmallerIsBetter", "points")}
    laptime.write("data.js", "window.BENCHMARK_DATA = " + json.dumps({"entries": suites}) + ";\n")
    rows = laptime.tables("history", "data.js")["changes"]
    assert [(row["name"], row["index"], row["verdict"], row["change"]) for row in rows] == [
        ("Py:a", 15, "SLOW", pytest.approx(-0.2)),
        ("Own:a", 15, "FAST", pytest.approx(-0.2)),
    ]


def test_traces_and_summaries_name_the_operation_behind_a_step(laptime):
    for i in range(24):
        laptime.write(f"past/{i}.json", on_cpu(i, lgamma=300) if i >= 12 else on_cpu(i))
    for i in 11, 12:
        laptime.run("report", f"past/{i}.json", "--save", f"past/{i}.summary")
        (laptime.folder / f"past/{i}.json").unlink()
    tables = laptime.tables("history", "past")
    assert [(row["name"], row["commit"], row["origin"]) for row in tables["changes"]] == [
        ("step", "12", "code")
    ]
    assert [(row["commit"], row["name"]) for row in tables["causes"]] == [("12", "aten::lgamma")]
    assert check(laptime, on_cpu(99, lgamma=900), status=1)["comparisons"][0]["note"].startswith(
        "aten::lgamma +"
    )


def test_check_holds_each_benchmark_to_its_own_noise_and_level(laptime):
    draw = random.Random(2)
    write(laptime, (commit(i, b=draw.uniform(1, 1.4), c=1.5 if i >= 20 else 1) for i in range(40)))
    tables = check(laptime, commit(99, b=1.45, c=1.5), "--fail-on=slow", status=0)
    assert verdicts(tables) == {"a": "SAME", "b": "UNSURE", "c": "SAME", "d": "SAME"}
    assert [row["ref_runs"] for row in tables["comparisons"]] == [40, 40, 20, 40]
    detectable = {row["name"]: row["detectable"] for row in tables["series"]}
    assert detectable["a"] < 0.03 < 0.4 < detectable["b"]
    judged = verdicts(check(laptime, commit(99, a=1.05), status=1))
    assert (judged["a"], judged["c"]) == ("SLOW", "FAST")
    assert set(verdicts(check(laptime, commit(99, 2, b=1.2, c=1.5), status=1)).values()) == {"SLOW"}


def test_check_lists_what_failed_came_and_went(laptime):
    write(laptime, (commit(i) for i in range(12)))
    new = gbench({"a": [1000], "b": {"error_occurred": True, "error_message": "oom"}, "c": [1000], "e": [1]})
    assert verdicts(check(laptime, new, status=1)) == {
        "a": "SAME",
        "b": "FAILED",
        "c": "SAME",
        "d": "REMOVED",
        "e": "ADDED",
    }
    laptime.run("history", "past", "--check", laptime.write("other", gbench({"z": [1]})), status=2)


def test_a_commit_in_two_files_keeps_the_failures_of_both(laptime):
    failed = {"b": {"error_occurred": True, "error_message": "oom"}}
    for index in range(12):
        laptime.write(f"past/{index}.first.json", gbench({"a": [1000]}))
        laptime.write(f"past/{index}.second.json", gbench({"c": [1000]} | failed))
    tables = check(laptime, gbench({"a": [1000], "c": [1000]} | failed), status=0)
    assert tables["comparisons"][-1]["note"] == "oom (failed at the last commit too)"


def test_a_young_history_passes_and_says_why(laptime):
    (laptime.folder / "past").mkdir()
    assert set(verdicts(check(laptime, commit(0), status=0)).values()) == {"ADDED"}
    write(laptime, (commit(i, a=1 + (i == 9)) for i in range(10)))
    tables = laptime.tables("history", "past", "--check", "past/9.json")
    assert (verdicts(tables)["a"], tables["comparisons"][0]["ref_runs"]) == ("UNSURE", 9)
    assert "only 9 of the 10 commits" in tables["warnings"][0]


def test_the_sparkline_and_the_chart(laptime):
    write(laptime, (json.dumps(commit(i, a=1 + (i >= 15))).replace('"a"', '"<a>"') for i in range(30)))
    assert "▁" * 15 + "█" * 15 in laptime.run("history", "past", "--width=80").stdout
    page = laptime.run("history", "past", "--format=html").stdout
    assert (page.count("<figure>"), page.count("% at 15</text>"), "<a>" in page) == (4, 1, False)
    assert "is not overwritten" in laptime.run("history", "past", "-o", "past/3.json", status=2).stderr


def test_cpu_time_is_gated_too_where_pauses_hide_the_wall_time(laptime):
    def paused(index, most, slowdown=1):
        draw = random.Random(index)
        cpu = {name: 1000 * draw.uniform(1, 1.005) * (slowdown if name == "a" else 1) for name in "abc"}
        pauses = {name: draw.uniform(1, most) if index else 1 for name in cpu}
        return gbench({name: [(time * pauses[name], time)] for name, time in cpu.items()})

    def slow(most, *options, status):
        write(laptime, [paused(index, most) for index in range(20)])
        rows = check(laptime, paused(20, most, 1.3), *options, status=status)["comparisons"]
        return [
            (row["name"], row["metric"], round(row["change"], 1)) for row in rows if row["verdict"] == "SLOW"
        ]

    assert slow(4, status=1) == [("a", "cpu_time", 0.3)]
    assert slow(4, "--metric=real_time", status=0) == []
    assert slow(1, status=1) == [("a", "real_time", 0.3)]


def test_the_first_run_of_a_history_says_so(laptime):
    text = laptime.run("history", write(laptime, [commit(0)]), "--check", "past/0.json").stdout
    assert text.startswith("This is the first run")


def test_a_unit_that_is_no_text_stays_out_of_the_chart(laptime):
    files = [laptime.write(name, b"BenchmarkPut-8 100 120.0 ns/o\xa9\x01\nPASS\n") for name in "ab"]
    page = laptime.run("history", *files, "--format=html").stdout
    assert "<title>a: ns/o\ufffd" in page and "\x01" not in page


def test_a_new_run_continues_the_suite_that_has_its_benchmarks(laptime):
    def benches(name, value):
        return [{"name": name, "unit": "ms", "value": value}]

    entries = {
        suite: [
            {"commit": {"id": f"c{i}"}, "date": 1 + i, "benches": benches(name, 10 + i % 3 / 100)}
            for i in range(20)
        ]
        for suite, name in (("Parsing", "parse"), ("Writing", "write"))
    }
    laptime.write("past/data.js", "window.BENCHMARK_DATA = " + json.dumps({"entries": entries}))
    rows = check(laptime, benches("parse", 20), status=1)["comparisons"]
    assert {row["name"]: row["verdict"] for row in rows} == {"parse": "SLOW", "write": "REMOVED"}


def test_a_run_that_matches_nothing_is_shown_beside_the_history(laptime):
    for i in range(20):
        laptime.write(f"past/{i}.json", [{"name": "parse", "unit": "ms", "value": 10}])
    laptime.write("new.json", [{"name": "Parse", "unit": "ms", "value": 10}])
    error = laptime.run("history", "past", "--check", "new.json", status=2).stderr
    assert 'the history has "parse" as time and the run has "Parse" as time' in error
