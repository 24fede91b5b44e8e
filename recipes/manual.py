"""Write man/ from man/source/ and from the commands' own options.

A source has `# HEADING` lines, paragraphs, `term<TAB>meaning` rows and indented examples. The tests run each example
that starts with `$ `. `# OPTIONS` and `# FIELDS` are filled in.
"""

import re
from collections.abc import Iterator
from importlib import import_module
from itertools import groupby
from pathlib import Path
from typing import Any

import typer

from conch_tools import __version__
from conch_tools.schema import FIELDS

ROOT = Path(__file__).parent.parent
FOLDER = ROOT / "man"


def pages() -> dict[str, str]:
    """Each page's file name, and its roff."""
    return {source.stem: "\n".join(_page(source)) + "\n" for source in sorted((FOLDER / "source").glob("*.txt"))}


def _page(source: Path) -> Iterator[str]:
    name, section = source.stem.split(".")
    yield f'.TH {name.upper()} {section} "" "conch-tools {__version__}"\n.ad l\n.nh'
    command = _command(name) if section == "1" else None
    if command:
        summary = command.help[0].lower() + command.help[1:].rstrip(".")
        yield f".SH NAME\n{_roff(name)} \\- {_roff(summary)}\n.SH SYNOPSIS"
        for called, own in _subcommands(name, command):
            arguments = [parameter.metavar for parameter in own.params if parameter.param_type_name == "argument"]
            yield f".B {_roff(called)}\n{' '.join(['[OPTIONS]', *arguments])}\n.br"
    for block in re.split(r"\n\n+|(?m:(?<=\n)(?=# ))", source.read_text(encoding="utf-8").strip()):
        heading = ""
        if block.startswith("# "):
            heading, _, block = block[2:].partition("\n")
            yield f".SH {heading}"
            if heading == "OPTIONS":
                yield from _options(name, command)
        if block.startswith("    "):
            yield from (".PP\n.RS 4\n.nf", *(_roff(line[4:]) for line in block.splitlines()), ".fi\n.RE")
        elif "\t" in block:
            yield from (_item(*line.split("\t")) for line in block.splitlines())
        elif block:
            yield from (".PP", *map(_prose, block.splitlines()))
        if heading == "FIELDS":
            yield from _fields()


def _fields() -> Iterator[str]:
    for command, fields in groupby(FIELDS.items(), lambda item: item[1][1].command):
        yield ".SS " + _roff(f"From conch-{command}" if command else "In every record")
        for name, (_, field) in fields:
            yield _item(name, field.meaning + f" conch-{field.removed_by} removes it." * bool(field.removed_by))


def _command(name: str) -> Any:
    launcher = re.search(r"from (\S+) import app", (ROOT / "bin" / name).read_text(encoding="utf-8"))
    assert launcher
    return typer.main.get_command(import_module(launcher[1]).app)


def _subcommands(name: str, command: Any) -> list[tuple[str, Any]]:
    return [(f"{name} {word}", own) for word, own in getattr(command, "commands", {}).items()] or [(name, command)]


def _options(name: str, command: Any) -> Iterator[str]:
    for called, own in _subcommands(name, command):
        if own is not command:
            yield f".SS {_roff(called)}\n{_prose(own.help)}"
        context = typer.Context(own)
        for parameter in own.get_params(context):
            if record := parameter.get_help_record(context):
                term, meaning = record  # an argument's term would end in its Python type
                yield _item(parameter.metavar if parameter.param_type_name == "argument" else term, meaning)


def _item(term: str, meaning: str) -> str:
    return f".TP\n\\fB{_roff(term)}\\fR\n{_prose(meaning)}"


def _prose(text: str) -> str:
    return re.sub(r"`([^`]+)`", r"\\fB\1\\fR", _roff(text))


def _roff(text: str) -> str:
    text = text.replace("\\", "\\e").replace("-", "\\-").replace("'", "\\(aq")
    text = re.sub(r"[^\x00-\x7f]", lambda letter: f"\\[u{ord(letter[0]):04X}]", text)
    return "\\&" + text if text.startswith(".") else text


if __name__ == "__main__":
    for file_name, roff in pages().items():
        (FOLDER / file_name).write_text(roff, encoding="ascii")
