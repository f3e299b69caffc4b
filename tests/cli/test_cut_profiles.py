"""A profile that is cut at any byte gives a part of the whole, or an error that names it."""

import json

import archives
import perfetto
import pytest
import rocm
import samples

from report import test_report_archives as archived
from report import test_report_totals as totals

RUN = rocm.run(steps=2)
FILES = {
    "rocprof_csv": rocm.csv_files(RUN)["40_kernel_trace.csv"],
    "rocprof_json": rocm.as_json(RUN),
    "rocpd": rocm.as_rocpd(RUN),
    "rpd": rocm.as_rpd(RUN),
    "rocprof_perfetto": rocm.as_perfetto(RUN),
    "perfetto": perfetto.like_chrome(),
    **{name: make(samples.STACKS) for name, make in samples.FORMATS.items()},
    "ncu_details": totals.DETAILS,
    "ncu_raw": totals.RAW,
    "ncu_summary": totals.SUMMARY,
    "zstd": archives.zstd(archived.work(30)),
    "zip": archives.zipped(archived.MEMBERS),
    "tar": archives.tarred(archived.MEMBERS),
}
# Cuts within a page of a database, or a block of a tar, are alike.
STRIDES = {"rocpd": 61, "rpd": 61, "tar": 13}


@pytest.mark.parametrize("form", FILES)
def test_a_cut_file_gives_a_part_of_the_whole(laptime, form):
    content = FILES[form].encode() if isinstance(FILES[form], str) else FILES[form]
    whole = {row["name"]: row for row in laptime.report(laptime.write("whole", content))["ops"]}
    cuts = [
        laptime.write(f"{size}.cut", content[:size]) for size in range(0, len(content), STRIDES.get(form, 1))
    ]
    done = laptime.run("export", "--format=jsonl", *cuts, status=2)
    spans = [json.loads(line) for line in done.stdout.splitlines()]
    true_spans = map(json.loads, laptime.run("export", "--format=jsonl", "whole").stdout.splitlines())
    true_times = {(span["name"], span["dur_ns"]) for span in true_spans}
    for span in spans:
        if span["layer"] == "sampled":
            assert span["dur_ns"] <= whole[span["name"]]["total_ns"], span
        else:
            # Until its exact metric comes, a launch has the rounded one.
            assert (span["name"], span["dur_ns"]) in true_times or span["dur_ns"] == 1_200_000, span
    assert all(".cut" in line or "could not be read" in line for line in done.stderr.splitlines())


def test_cut_layers_of_trtexec_give_no_operations(laptime):
    content = json.dumps(totals.LAYERS)
    cuts = [laptime.write(f"{size}.cut", content[:size]) for size in range(2, len(content))]
    assert "Conv_1" not in laptime.run("report", "--view=ops", "--format=csv", *cuts, status=2).stdout
