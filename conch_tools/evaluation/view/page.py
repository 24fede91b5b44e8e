"""Marked notes as one HTML page that needs no other file, and may load none."""

import zlib
from base64 import b64encode
from collections import Counter
from collections.abc import Iterator, Sequence
from hashlib import sha256
from html import escape
from pathlib import Path

from conch_tools.evaluation.view.marks import MISS, Mark, MarkedNote
from conch_tools.text.escaping import visible
from conch_tools.text.layout import has_cells

MAX_CODES = 12
_HUES = {"problem": 0, "treatment": 1, "test": 2}
_OTHER_HUES = range(3, 8)  # page.css has them


def _text(value: object) -> str:
    return escape(visible(str(value).replace("\r\n", "\n"), keep="\n\t"))


def _hue(label: str) -> int:
    return _HUES.get(label, _OTHER_HUES[zlib.crc32(label.encode()) % len(_OTHER_HUES)])


def _facets(mark: Mark) -> dict[str, str]:
    facets = {"label": mark.label or "span", "assertion": mark.assertion, "verdict": mark.verdict}
    return {facet: value for facet, value in facets.items() if value}


def _attributes(facets: dict[str, str]) -> str:
    hue = f' data-hue="{_hue(facets["label"])}"' if "label" in facets else ""
    return "".join(f' data-{facet}="{_text(value)}"' for facet, value in facets.items()) + hue


def html_page(notes: Sequence[MarkedNote]) -> Iterator[str]:
    style, script = (Path(__file__).with_suffix(ending).read_text(encoding="utf-8") for ending in (".css", ".js"))
    hashes = [f"'sha256-{b64encode(sha256(own.encode()).digest()).decode()}'" for own in (style, script)]
    marks = [mark for note in notes for mark in note.marks]
    yield (
        '<!DOCTYPE html>\n<html lang="en">\n<meta charset="utf-8">\n<meta http-equiv="Content-Security-Policy" '
        f"content=\"default-src 'none'; style-src {hashes[0]}; script-src {hashes[1]}\">\n"
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>Concepts in notes</title>\n<style>{style}</style>\n<header>\n"
    )
    yield from _filters(marks)
    yield "</header>\n<main>\n"
    for note in notes:
        layout = ' class="columns"' if any(map(has_cells, note.text.splitlines())) else ""
        yield f"<article{layout}><h2>{_text(note.id)}</h2><p>{''.join(_runs(note))}</p></article>\n"
    yield "</main>\n" if notes else "<p>No notes.</p></main>\n"
    yield from _concepts(notes)
    yield f'<div id="tip" role="tooltip" hidden></div>\n<script>{script}</script>\n</html>\n'


def _filters(marks: Sequence[Mark]) -> Iterator[str]:
    """They are the legend too."""
    counts = Counter(pair for mark in marks for pair in _facets(mark).items())
    for facet in dict.fromkeys(facet for facet, _ in counts):
        yield f"<fieldset><legend>{facet}</legend>"
        for (own, value), count in counts.most_common():
            if own == facet:
                yield (
                    f'<label><input type="checkbox" name="{facet}" value="{_text(value)}" checked>'
                    f'<span class="key"{_attributes({facet: value})}>{_text(value)}</span> {count:,}</label>'
                )
        yield "</fieldset>\n"


def _runs(note: MarkedNote) -> Iterator[str]:
    for start, text, marks in note.runs():
        for mark in marks:
            focus = ' tabindex="0"' * (mark.start == start)
            yield f'<mark{_attributes(_facets(mark))} data-tip="{_text(_tip(mark))}"{focus}>'
        yield _text(text) + "</mark>" * len(marks)


def _tip(mark: Mark) -> str:
    span, codes = mark.span, [str(code) for code in mark.span.get("codes") or []]
    said = [*_facets(mark).values(), span.get("status"), "historical" if span.get("historical") else None]
    lines = [
        " ".join(map(str, filter(None, [span.get("name"), span.get("cui")]))) or span["text"],
        ", ".join(map(str, filter(None, said))),
        *mark.attributes,
        f"{span.get('match')} match, score {span.get('score')}" if span.get("match") else "",
        " ".join(codes[:MAX_CODES]) + (f" and {len(codes) - MAX_CODES} more" if len(codes) > MAX_CODES else ""),
    ]
    return "\n".join(filter(None, lines))


def _concepts(notes: Sequence[MarkedNote]) -> Iterator[str]:
    mentions, absent, in_notes = (Counter[tuple[str, str, str]]() for _ in range(3))
    for note in notes:
        linked = [mark for mark in note.marks if mark.span.get("cui") and mark.verdict != MISS]
        keys = [(str(mark.span["cui"]), str(mark.span.get("name") or ""), mark.label or "span") for mark in linked]
        mentions.update(keys)
        in_notes.update(set(keys))
        absent.update(key for key, mark in zip(keys, linked, strict=True) if mark.assertion == "absent")
    if mentions:
        yield "<aside><table><tr><th>concept<th>mentions<th>absent<th>notes\n"
        for key, count in mentions.most_common():
            cui, name, label = key
            yield (
                f'<tr data-label="{_text(label)}"><td><span class="key" data-hue="{_hue(label)}">{_text(name or cui)}'
                f"</span> <small>{_text(cui)}</small><td>{count:,}<td>{absent[key]:,}<td>{in_notes[key]:,}\n"
            )
        yield "</table></aside>\n"
