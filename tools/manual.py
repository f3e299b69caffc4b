"""Write the man pages from docs/ and --help, and the shells' completions from --help.

Usage: manual.py LAPTIME FOLDER
"""

import re
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parent.parent
OPTION = re.compile(
    r"^ {2,6}(?:-(\w)(?:, )?)?(?:--([\w-]+))?(?: (\S+))?(?: +|\n +)(\S.*(?:\n {28}.*)*)", re.MULTILINE
)


@dataclass
class Option:
    letter: str
    name: str
    value: str
    help: str

    @property
    def flags(self) -> list[str]:
        return [f"-{self.letter}"] * bool(self.letter) + [f"--{self.name}"] * bool(self.name)


@dataclass
class Verb:
    name: str
    summary: str
    help: str

    @property
    def options(self) -> list[Option]:
        accepted = re.sub(r"\nRefused:\n.*?\n\n", "\n", self.help, flags=re.DOTALL)
        found = [Option(*(" ".join(part.split()) for part in match)) for match in OPTION.findall(accepted)]
        return [option for option in found if option.flags]


def escape(text: str) -> str:
    text = text.replace("\\", r"\e").replace("-", r"\-")
    return r"\&" + re.sub(r"[^\x00-\x7f]", lambda match: rf"\[u{ord(match[0]):04X}]", text)


def inline(text: str) -> str:
    text = escape(re.sub(r"\[([^]]*)\]\([^)]*\)", r"\1", text.strip()))
    return re.sub(r"`([^`]*)`|\*\*([^*]*)\*\*", lambda match: rf"\fB{match[1] or match[2]}\fR", text)


def roff(markdown: str) -> Iterator[str]:
    """A table becomes a list, which fits any terminal."""
    is_code, headings = False, list[str]()
    for line in markdown.splitlines()[1:]:
        cells = re.split(r"(?<!\\)\|", line)[1:-1]
        if line.startswith("```"):
            is_code = not is_code
            yield ".EX" if is_code else ".EE"
        elif is_code:
            yield escape(line)
        elif line.startswith("|") and not headings:
            headings = cells
        elif line.startswith("|") and "---" not in line:
            yield f".TP\n{inline(cells[0])}"
            named = zip(headings[1:], cells[1:], strict=True)
            yield "\n.br\n".join(
                inline(f"{heading.strip()}: {cell.strip()}" if len(cells) > 2 else cell)
                for heading, cell in named
                if cell.strip()
            )
        elif line.startswith("#"):
            yield f".SH {line.lstrip('# ').upper()}"
        elif line.startswith("- "):
            yield f".IP \\(bu 2\n{inline(line[2:])}"
        elif numbered := re.match(r"(\d+\.) (.*)", line):
            yield f".IP {numbered[1]} 3\n{inline(numbered[2])}"
        elif not line:
            headings = []
            yield ".PP"
        elif not line.startswith(("|", "![")):
            yield inline(line)


def man_page(name: str, summary: str, usage: list[str], source: Path, body: list[str]) -> str:
    head = [
        f".TH {name.upper()} 1",
        ".SH NAME",
        f"{name} \\- {escape(summary)}",
        ".SH SYNOPSIS",
        "\n.br\n".join(map(escape, usage)),
        ".SH DESCRIPTION",
    ]
    return "\n".join([*head, *roff(source.read_text(encoding="utf-8")), *body, ""])


def bash(verbs: list[Verb]) -> Iterator[str]:
    names = " ".join(verb.name for verb in verbs)
    yield f'_laptime() {{\n    local word=${{COMP_WORDS[COMP_CWORD]}} words="{names} --help --version"'
    yield "    if ((COMP_CWORD > 1)); then\n        [[ $word == -* ]] || return"
    yield "        case ${COMP_WORDS[1]} in"
    for verb in verbs:
        flags = " ".join(flag for option in verb.options for flag in option.flags)
        yield f'        {verb.name}) words="{flags}" ;;'
    yield '        esac\n    fi\n    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")\n}'
    yield "complete -o default -F _laptime laptime"


def plain(text: str) -> str:
    """Without what either shell would take for its own."""
    return re.sub(r"""[\[\]:'"\\$`]""", "", text)


def zsh(verbs: list[Verb]) -> Iterator[str]:
    yield "#compdef laptime\nif ((CURRENT == 2)); then"
    yield "    _values verb " + " ".join(f"'{verb.name}[{plain(verb.summary)}]'" for verb in verbs)
    yield "    return\nfi\nshift words\n((CURRENT--))\ncase $words[1] in"
    for verb in verbs:
        specs = [
            f"'*{flag}[{plain(option.help)}]{':value:_files' * bool(option.value)}'"
            for option in verb.options
            for flag in option.flags
        ]
        yield f"{verb.name}) _arguments {' '.join(specs)} '*:file:_files' ;;"
    yield "esac"


def fish(verbs: list[Verb]) -> Iterator[str]:
    for verb in verbs:
        yield f"complete -c laptime -f -n __fish_use_subcommand -a {verb.name} -d '{plain(verb.summary)}'"
        for option in verb.options:
            flags = (
                f" -s {option.letter}" * bool(option.letter)
                + f" -l {option.name}" * bool(option.name)
                + " -r" * bool(option.value)
            )
            condition = f"__fish_seen_subcommand_from {verb.name}"
            yield f"complete -c laptime -n '{condition}'{flags} -d '{plain(option.help)}'"


def main(laptime: str, folder: Path) -> None:
    def help_of(*words: str) -> str:
        return subprocess.check_output([laptime, *words, "--help"], encoding="utf-8")

    def usage_of(text: str) -> list[str]:
        return re.findall(r"^(?:Usage:| {6}) (laptime .*)", text, re.MULTILINE)

    verbs = [
        Verb(name, summary, help_of(name))
        for name, summary in re.findall(r"^  (\w+) +(.*)$", help_of(), re.MULTILINE)
    ]
    files = {
        name: "\n".join([*shell(verbs), ""])
        for name, shell in [("laptime", bash), ("_laptime", zsh), ("laptime.fish", fish)]
    }
    others = [
        ".SH VERBS",
        *(f".TP\n\\fBlaptime\\-{verb.name}\\fR(1)\n{escape(verb.summary)}" for verb in verbs),
    ]
    files["man1/laptime.1"] = man_page(
        "laptime", "where the time went in ML systems", usage_of(help_of()), ROOT / "docs/output.md", others
    )
    for verb in verbs:
        options = [
            f".TP\n\\fB{escape(', '.join(option.flags))}\\fR {escape(option.value)}\n{escape(option.help)}"
            for option in verb.options
        ]
        files[f"man1/laptime-{verb.name}.1"] = man_page(
            f"laptime-{verb.name}",
            verb.summary,
            usage_of(verb.help),
            ROOT / f"docs/{verb.name}.md",
            [".SH OPTIONS", *options],
        )
    (folder / "man1").mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (folder / name).write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
