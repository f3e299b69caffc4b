"""An archive is a folder. test_limits.py has those that unpack past the limits."""

import gzip
import json
import os
import struct
import tarfile

import archives
import pytest
import rocm
from archives import tarred, zipped, zstd
from traces import figures, span, trace


def work(dur):
    return json.dumps(trace(span("work", 0, dur))).encode()


MEMBERS = {
    "run/rank0.json": work(30),
    "run/größe/rank1.json.gz": gzip.compress(work(50), mtime=0),
    "run/README.txt": b"two ranks\n",
    "__MACOSX/run/._rank0.json": b"\0\5\26\7",
}


@pytest.mark.parametrize("form", archives.FORMATS)
def test_an_archive_reads_as_its_folder(laptime, form):
    tables = laptime.report(laptime.write("a", archives.FORMATS[form](MEMBERS)))
    assert figures(tables) == {"work": (2, 80, 80)}
    assert [row["file"] for row in tables["inputs"]] == ["a/run/größe/rank1.json.gz", "a/run/rank0.json"]


@pytest.mark.parametrize("jobs", [1, 4])
def test_archives_and_copies_are_found_among_many_files(laptime, jobs):
    for i in range(1, 201):
        laptime.write(f"all/{i}", tarred({"a.json": work(i)}) if i % 50 == 0 else work(i))
    laptime.write("all/copy", work(123))
    tables = laptime.report("all", f"--jobs={jobs}")
    assert figures(tables) == {"work": (200, 20100, 20100)}
    assert "all/copy has the same bytes as all/123" in tables["warnings"][0]


def test_zstd_may_have_several_frames_and_one_to_skip(laptime):
    content = struct.pack("<II", 0x184D2A50, 2) + b"--" + zstd(work(30)[:9]) + zstd(work(30)[9:])
    assert figures(laptime.report("-", input=content)) == {"work": (1, 30, 30)}


def test_the_files_of_a_run_and_a_database_are_read_inside_archives(laptime):
    inner = zipped(rocm.csv_files(rocm.run()))
    laptime.write(
        "a.tar", tarred({"csv.zip": inner, "other/trace.rpd": rocm.as_rpd(rocm.run(kernel_ns=5000))})
    )
    tables = laptime.report("a.tar")
    assert figures(tables)["scale(float*, int)"] == (2, 35, 35)
    assert len(tables["inputs"]) == 2


def test_no_member_is_written_or_followed_by_its_path(laptime):
    link = tarfile.TarInfo("link.json")
    link.type, link.linkname = tarfile.SYMTYPE, str(laptime.folder / laptime.write("outside.json", work(7)))
    members = {"../up.json": work(30), str(laptime.folder / "absolute.json"): work(50)}
    laptime.write("in/a.tar", link.tobuf() + tarred(members))
    before = sorted(laptime.folder.rglob("*"))
    tables = laptime.report("in/a.tar", env=os.environ | {"TMPDIR": str(laptime.folder / "in")})
    assert figures(tables) == {"work": (2, 80, 80)}
    assert sorted(laptime.folder.rglob("*")) == before


def test_a_cut_tar_keeps_its_whole_members_but_is_not_compared(laptime):
    laptime.write("whole.tar", tarred(MEMBERS))
    tables = laptime.report(laptime.write("cut.tar", tarred(MEMBERS)[:1100]))
    assert figures(tables) == {"work": (1, 30, 30)}
    assert "cut off" in tables["warnings"][0]
    assert "cut off" in laptime.run("compare", "whole.tar", "cut.tar", status=2).stderr


def encrypted():
    content = bytearray(zipped({"a.json": work(1)}))
    content[6] |= 1
    content[content.index(b"PK\1\2") + 8] |= 1
    return bytes(content)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (encrypted(), "encrypted"),
        (zipped({"[Content_Types].xml": b"<a/>"}), "workbook"),
        (zipped({".hidden": b"a"}), "no files"),
    ],
    ids=["encrypted", "workbook", "empty"],
)
def test_what_cannot_be_unpacked_is_refused_by_name(laptime, content, cause):
    assert cause in laptime.run("report", laptime.write("a.zip", content), status=2).stderr


def test_an_archive_is_never_replaced_by_an_output(laptime):
    laptime.write("a.zip", zipped(MEMBERS))
    laptime.run("report", "a.zip", "--format=json", "-o", "a.zip", status=2)
    laptime.run("report", laptime.write("t.json", work(1)), "--format=json", "-o", "a.zip", status=2)
    assert (laptime.folder / "a.zip").read_bytes() == zipped(MEMBERS)
