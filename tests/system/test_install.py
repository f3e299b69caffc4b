"""Each way to install laptime, tried from outside the checkout."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from doc_examples import blocks
from installing import ROOT, assert_reports, run

BUILD = Path(os.environ.get("LAPTIME", ROOT / "build/laptime")).parent
pytestmark = pytest.mark.skipif(bool(os.environ.get("LAPTIME_SANITIZE")), reason="nobody installs that build")


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prefix")
    run("cmake", "--install", BUILD, "--prefix", folder)
    return folder


def test_the_link_shadows_nothing(prefix, example):
    assert_reports(prefix / "bin/laptime", example)
    assert [path.name for path in (prefix / "bin").iterdir()] == ["laptime"]
    assert "laptime load" in run(prefix / "libexec/laptime/perf_analyzer", "--help")


@pytest.mark.parametrize("verb", ["record", "report", "compare", "history", "load", "export", "model"])
def test_a_man_page_has_the_docs_and_every_option(prefix, verb):
    page = subprocess.run(
        [
            "groff",
            "-man",
            "-t",
            "-Tutf8",
            "-P-cbou",
            "-rHY=0",
            "-ww",
            prefix / f"share/man/man1/laptime-{verb}.1",
        ],
        capture_output=True,
        text=True,
    )
    usage = re.sub(r"\nRefused:\n.*?\n\n", "\n", run(prefix / "bin/laptime", verb, "--help"), flags=re.DOTALL)
    assert page.stderr == ""
    assert page.stdout.split("DESCRIPTION")[0].count(f"laptime {verb} ") == len(
        re.findall(r"^(?:Usage:| {6}) laptime ", usage, re.MULTILINE)
    )
    assert all(
        flag in page.stdout.split("\nOPTIONS\n")[1]
        for flag in re.findall(r"^ +(?:-\w, )?(--[\w-]+)", usage, re.MULTILINE)
    )
    assert (
        re.findall(r"^## (.*)", (ROOT / f"docs/{verb}.md").read_text(), re.MULTILINE)[0].upper()
        in page.stdout
    )


def test_shells_complete(prefix):
    share = prefix / "share"
    script = f". {share}/bash-completion/completions/laptime; "
    script += "COMP_WORDS=(laptime model --ver); COMP_CWORD=2; _laptime"
    assert run("bash", "-c", script + '; echo "${COMPREPLY[@]}"') == "--verify\n"
    assert run(
        "fish",
        "-c",
        f"source {share}/fish/vendor_completions.d/laptime.fish; complete -C 'laptime model --ver'",
    ).startswith("--verify\t")
    typed = (
        "zmodload zsh/zpty; zpty z zsh -f; "
        f"zpty -w z 'fpath=({share}/zsh/vendor-completions $fpath); autoload compinit; compinit -uD'; "
        "zpty -w z $'laptime model --ver\\t\\C-aecho got \\C-e $((6*7))'; zpty -r z out '*42*'; print $out"
    )
    assert "got laptime model --verify 42" in run("timeout", "20", "zsh", "-c", typed)


def test_the_debian_package(tmp_path, example):
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", tmp_path)
    (package,) = tmp_path.glob("laptime_*.deb")
    depends = run("dpkg-deb", "--field", package, "Depends")
    assert (
        all(name in depends for name in ("libc6", "libsqlite3", "libjson-c", "libuv"))
        and "mpi" not in depends
    )
    run("apt-get", "install", "--simulate", package)
    run("dpkg-deb", "--extract", package, tmp_path / "root")
    assert_reports(tmp_path / "root/usr/bin/laptime", example)


def test_fetch_content_needs_none_of_the_programs_dependencies(tmp_path):
    recipe = blocks("docs/install.md", "cmake")[0]
    shutil.copy(ROOT / "examples/instrumented/instrumented.c", tmp_path)
    (tmp_path / "CMakeLists.txt").write_text(
        f"cmake_minimum_required(VERSION 3.21)\nproject(app C)\nadd_executable(app instrumented.c)\n{recipe}"
    )
    settings = [
        "-DLAPTIME_REPOSITORY=unused",
        f"-DFETCHCONTENT_SOURCE_DIR_LAPTIME={ROOT}",
        "-DCMAKE_DISABLE_FIND_PACKAGE_PkgConfig=ON",
    ]
    run("cmake", "-S", tmp_path, "-B", tmp_path / "build", *settings)
    run("cmake", "--build", tmp_path / "build", "-j2")
    assert "toy_requests_total" in run(tmp_path / "build/app")


def test_an_mpi_without_its_headers_does_not_stop_the_build(tmp_path):
    """As Debian's openmpi-bin is without libopenmpi-dev: the wrapper names folders that do not exist."""
    wrapper = tmp_path / "mpicc"
    wrapper.write_text(
        f"#!/bin/sh\ncase $1 in -showme:compile) echo -I{tmp_path}/absent;; -showme:link) echo -lm;; "
        "-showme:*) ;; *) exit 1;; esac\n"
    )
    wrapper.chmod(0o755)
    environment = os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    assert "no MPI plug-in" in run("cmake", "-S", ROOT, "-B", tmp_path / "build", env=environment)


def test_every_missing_package_is_named_before_anything_is_built(tmp_path):
    environment = os.environ | {"PKG_CONFIG_LIBDIR": str(tmp_path), "PKG_CONFIG_PATH": ""}
    done = subprocess.run(
        ["cmake", "-S", ROOT, "-B", tmp_path], env=environment, capture_output=True, text=True
    )
    assert done.returncode != 0 and done.stderr.count("CMake Error") == 1
    assert all(name in done.stderr for name in ("zlib1g-dev", "libisal-dev", "json-c-devel", "sqlite-dev"))
