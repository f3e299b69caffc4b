"""Files as they really come: compressed, re-saved, damaged, foreign and too large."""

import gzip
import io
import itertools
import json
import os
import random
import zlib

import pytest
from traces import figures, kernel, launch, span, trace

EVENTS = [span("outer é", 0, 100), span("inner", 10, 30)]
CLEAN = json.dumps(trace(*EVENTS), indent=1, ensure_ascii=False)
FIGURES = {"outer é": (1, 100, 70), "inner": (1, 30, 30)}

SAVED_AS = {
    "gzip": gzip.compress(CLEAN.encode()),
    "gzip members": gzip.compress(CLEAN[:70].encode()) + gzip.compress(CLEAN[70:].encode()),
    "byte order mark": CLEAN.encode("utf-8-sig"),
    "PowerShell": CLEAN.replace("\n", "\r\n").encode("utf-16"),
    "big-endian": b"\xfe\xff" + CLEAN.encode("utf-16-be"),
    "long UTF-16": json.dumps({"note": "🚀é" * 200_000} | trace(*EVENTS), ensure_ascii=False).encode(
        "utf-16"
    ),
    "sorted keys": json.dumps(trace(*EVENTS), sort_keys=True, separators=(",", ":")).encode(),
    "bare array": json.dumps(EVENTS).encode(),
    "unclosed array": json.dumps(EVENTS)[:-1].encode() + b",\n",
    "long preamble": json.dumps({"stackFrames": list(range(200_000))} | trace(*EVENTS)).encode(),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_every_form_reads_like_the_clean_file(laptime, form):
    for tables in (
        laptime.report(laptime.write("trace", SAVED_AS[form])),
        laptime.report("-", input=SAVED_AS[form]),
    ):
        assert (figures(tables), tables["warnings"]) == (FIGURES, [])


def around(event):
    """The event between two sound ones."""
    sound = json.dumps(span("sound", 50, 1)).encode()
    return b'{"traceEvents": [' + b",\n".join([sound, event, sound]) + b"]}"


def named(name, args=b"{}"):
    return b'{"ph": "X", "name": "%s", "pid": 1, "tid": 9, "ts": 1, "dur": 2, "args": %s}' % (name, args)


DAMAGE = [
    (named(b"a\xff\x01\nb"), "a\ufffd\x01\nb", "invalid UTF-8"),
    (named(rb"lib\nn\utils"), r"lib\nn\utils", "invalid escape"),
    (named(b"C:\\models\\"), "C:\\models\\", "unescaped quote"),
    (named(b'{"a": "b", "c": 1}(3): f'), '{"a": "b", "c": 1}(3): f', "unescaped quote"),
    (named(b'a"}b'), 'a"}b', "unescaped quote"),
    (named(b"op", b'{"a": -NaN, "b": N/A, "c": , "d": [INF]}'), "op", "bare inf"),
    (named(b"op", b'{"a": "say "hi""}'), "op", "broken args"),
    (named(b"op", b'{"a": [{"b": 1}], "c": [{"name": 1}, {"name": 2}] oops}'), "op", "broken args"),
    (b'{"ph": "X", name": "op", "ts": 1, "dur": 2}', None, "cannot be parsed"),
    (b"null", None, "cannot be parsed"),
    (b'{"ph": "X", "name": "op", "ts": 1, "dur": -2}', None, "impossible ts or dur"),
    (b'{"ph": "X", "name": "op", "ts": 1, "dur": 18446744073709551.6}', None, "impossible ts or dur"),
    (b'{"ph": "X", "name": "op", "dur": 2}', None, "impossible ts or dur"),
    (b'{"ph": "B", "name": "op", "ts": 2}', None, "no partner"),
]


@pytest.mark.parametrize(("event", "name", "warning"), DAMAGE)
def test_damage_costs_only_what_cannot_be_read(laptime, event, name, warning):
    tables = laptime.report(laptime.write("trace.json", around(event)))
    assert figures(tables) == {"sound": (2, 2, 1)} | ({name: (1, 2, 2)} if name else {})
    assert any(warning in text and "at byte" in text for text in tables["warnings"])


def test_one_warning_for_each_kind_with_a_count_and_the_first_offset(laptime):
    text = around(b",".join([named(b"op", b'{"a": inf}')] * 3))
    laptime.write("job/a.json", text)
    laptime.write("job/b.json", text.replace(b'"dur": 2', b'"dur": 3'))
    (warning,) = laptime.report("job")["warnings"]
    assert warning.startswith("job/a.json and 1 more: 6 events with a bare inf")
    assert f"first at byte {text.index(b'inf')}" in warning


@pytest.mark.parametrize(
    "text", ["[INFO] saved\n" + CLEAN, '{"a": "x"y",' + CLEAN[1:], CLEAN[:-1] + ", oops}", CLEAN * 2]
)
def test_bad_json_around_the_events_is_ignored(laptime, text):
    tables = laptime.report(laptime.write("trace.json", text))
    assert figures(tables) == FIGURES
    assert "outside the events" in tables["warnings"][0]


@pytest.mark.parametrize(
    ("events", "warning"),
    [
        ([], "no spans"),
        ([launch(10, 1)], "kernels are launched, but the profiler recorded none"),
        ([launch(10, 1), kernel("k", 5, 1, correlation=1)], "before the launch"),
        ([kernel("k", 0, 0), kernel("k", 1.7e15, 3)], "clock was not read"),
        ([kernel("long", 1, 100), *(kernel("k", 2 + i, 1) for i in range(8))], "suspect"),
    ],
)
def test_doubtful_recordings_are_named(laptime, events, warning):
    tables = laptime.report(laptime.write("trace.json", trace(*events)))
    assert [warning in text for text in tables["warnings"]] == [True]
    assert (tables["inputs"][0]["span_ns"] or 0) <= 100_000


def test_kernels_are_not_missed_where_none_was_launched_or_the_scope_drops_them(laptime):
    asks = laptime.write("asks.json", trace(span("cudaGetDeviceCount", 0, 5, cat="cuda_runtime")))
    assert not laptime.report(asks).get("warnings")
    whole = laptime.write("whole.json", trace(launch(10, 1), kernel("k", 5000, 1)))
    tables = laptime.report(whole, "--time", "0s-1ms")
    assert list(figures(tables)) == ["cudaLaunchKernel"] and not tables.get("warnings")


def test_a_cut_gzip_stream_keeps_its_complete_events(laptime, example):
    cut = example.read_bytes()[:200_000]
    tables = laptime.report(laptime.write("cut.gz", cut))
    assert (
        tables["ops"]
        == laptime.report(laptime.write("cut.json", zlib.decompressobj(31).decompress(cut)))["ops"]
    )
    assert ["cut off" in text for text in tables["warnings"]] == [True]


def test_a_wrong_gzip_checksum_is_said(laptime, example):
    data = example.read_bytes()
    tables = laptime.report(laptime.write("bad.gz", data[:-8] + bytes(4) + data[-4:]))
    assert tables["inputs"][0]["spans"] > 19_000
    assert "corrupt" in tables["warnings"][0]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b" \n", "empty"),
        (gzip.compress(b""), "empty"),
        (b"\x1f\x8b\x08garbage!!!!!!!", "gzip"),
        (b"hello", "not in a format"),
        (b'{"a": 1}', "traceEvents"),
        (b"{}", "traceEvents"),
        (b"[1, 2]", "not in a format"),
        (b'[{"a": 1}]', "not in a format"),
        (b"PK\x03\x04", "the archive is cut off"),
        (b'Look for "traceEvents": [ in it.', "not in a format that laptime reads"),
    ],
)
def test_what_is_not_a_trace_is_refused_by_name(laptime, content, cause):
    done = laptime.run("report", laptime.write("input", content), status=2)
    assert done.stderr.startswith("laptime: input: ")
    assert cause in done.stderr
    assert done.stdout == ""


def test_a_folder_skips_strangers_and_names_what_is_broken(laptime):
    laptime.write("job/good.json", CLEAN)
    laptime.write("job/notes.txt", "hello")
    laptime.write("job/.hidden.json", CLEAN)
    os.mkfifo(laptime.folder / "job/pipe")
    (laptime.folder / "job/loop").symlink_to(".")
    (laptime.folder / "job/latest.json").symlink_to("good.json")
    tables = laptime.report("job")
    assert figures(tables) == FIGURES
    assert ["read once" in tables["warnings"][0], "notes.txt" in tables["warnings"][1]] == [True, True]

    laptime.write("job/rank1.json", "")
    done = laptime.run("report", "job", status=2)
    assert "job/rank1.json: the file is empty" in done.stderr
    assert "outer" in done.stdout


def test_nesting_is_read_up_to_the_limit_and_refused_past_it(laptime):
    def nested(levels):
        return around(named(b"op", b"[" * (levels - 3) + b"]" * (levels - 3)))

    assert "op" in figures(laptime.report(laptime.write("ok.json", nested(512))))
    assert "limit of 512" in laptime.run("report", laptime.write("deep.json", nested(513)), status=2).stderr


def test_times_that_would_overflow_are_refused(laptime):
    path = laptime.write("trace.json", trace(*[span("year", 0, 3e13)] * 400))
    assert "292 years" in laptime.run("report", path, status=2).stderr


ENTRIES = {
    "semicolons": "Text;Category;METRIC\r\ndot 1;dot;1234,5\r\nadd;add;7\r\n",
    "thousands": 'Report of Monday\n\ntext, category, metric\n,,\ndot 1,dot,"1,234.5"\nadd,add,7,\n',
    "spaces": "sep=;\ntext;category;metric\ndot 1;dot;1\u00a0234,50\nadd;add; 7 ",
    "typed": 'Text, ShortText, Category, Metric\ndot 1, "dot 1", dot, 1234.5\nadd, add, add, 7\nSum,,,1241.5',
    "tabs": "metric\ttext\tcategory\r1.2345E+03\tdot 1\tdot\r7\tadd\tadd\r",
}


@pytest.mark.parametrize("form", ENTRIES)
def test_entries_as_spreadsheets_save_them(laptime, form):
    clean = laptime.run(
        "report", laptime.write("clean.csv", "text,category,metric\ndot 1,dot,1234.5\nadd,add,7\n")
    )
    assert "1,235 (99.44%" in clean.stdout
    assert (
        laptime.run("report", laptime.write("saved.csv", ENTRIES[form].encode("utf-16"))).stdout
        == clean.stdout
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("text;metric\na;1.234\n", 'line 2: metric "1.234" could have decimals or thousands'),
        ("text,metric\na,1\nb,fast\n", 'line 3: metric "fast" is not a number'),
        ("text,metric\na,1,5\n", "line 2 has 3 fields"),
        ('text,metric\n"a\nb",1\n"c,2\n', "line 4: a quote is never closed"),
        ("text,metric\na,\n", "line 2: the metric is missing"),
    ],
)
def test_doubtful_entries_are_refused(laptime, text, message):
    assert f"bad.csv: {message}" in laptime.run("report", laptime.write("bad.csv", text), status=2).stderr


@pytest.mark.parametrize("stray", [b"],", b",\0\0"])
def test_stray_bytes_between_events_cost_no_event(laptime, stray):
    tables = laptime.report(laptime.write("trace.json", around(named(b"a") + stray + named(b"b"))))
    assert figures(tables).keys() == {"sound", "a", "b"}
    assert tables["warnings"]


def test_gzip_members_may_end_anywhere(laptime, example):
    plain = gzip.decompress(example.read_bytes())
    expected, chance = laptime.report(example)["ops"], random.Random(1)
    for count in (1, 7, 3000):
        cuts = [0, *sorted(chance.choices(range(len(plain)), k=count)), len(plain)]
        packed = io.BytesIO()
        for start, end in itertools.pairwise(cuts):
            with gzip.GzipFile("n" * chance.randrange(200), "wb", chance.choice([0, 1, 6]), packed) as member:
                member.write(plain[start:end])
        tables = laptime.report("-", input=packed.getvalue() + bytes(9))
        assert tables["ops"] == expected and not tables["warnings"]


def test_a_trace_and_its_gzip_in_one_folder_count_once(laptime):
    laptime.write("job/a.json", CLEAN)
    laptime.write("job/a.json.gz", gzip.compress(CLEAN.encode()))
    tables = laptime.report("job")
    assert (figures(tables), "a.json.gz has the same bytes" in tables["warnings"][0]) == (FIGURES, True)
    laptime.write("job/a.json.gz", gzip.compress(CLEAN.replace("inner", "other").encode()))
    assert figures(laptime.report("job"))["outer é"] == (2, 200, 140)


def test_a_copy_of_a_trace_counts_once_but_not_one_that_differs_at_its_end(laptime):
    long = json.dumps(trace(*EVENTS, *[span("pad", 200 + n, 1) for n in range(9000)]))
    names = [laptime.write(name, long) for name in "abc"] + [laptime.write("d", long.replace("9199", "9198"))]
    tables = laptime.report(*names)
    assert [row["file"] for row in tables["inputs"]] == ["a", "d"]
    assert "b has the same bytes as a; so too 1 more" in tables["warnings"][0]
    assert laptime.tables("compare", "--ref=a", "--ref=b", "--cmp=d")["comparisons"][0]["ref_runs"] == 1


def test_part_of_a_model_points_to_its_verb(laptime):
    done = laptime.run("report", laptime.write("w.safetensors", b"\2" + bytes(7) + b"{}"), status=2)
    assert "see laptime model" in done.stderr
