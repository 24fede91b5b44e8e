"""Scores and mistakes, as JSON and as plain text."""

from collections.abc import Mapping, Sequence
from typing import Any

from conch_tools.evaluation.mistakes import Kind, Mistake, Phrase
from conch_tools.evaluation.rules import By
from conch_tools.evaluation.scores import Counts, Means, Scores, Tally
from conch_tools.text.escaping import visible

_UNTYPED_NAME = "(untyped)"
_CLASS_NAMES = {
    By.LABEL: "labels",
    By.CUI: "concepts",
    By.CODE: "codes",
    By.ASSERTION: "assertions",
    By.ATTRIBUTE: "kinds or mentions",
}


def scores_json(scores: Scores) -> dict[str, Any]:
    rules, notes, left_out = scores.comparison
    accuracy = {"accuracy": scores.exact.micro.recall} if rules.by in (By.CUI, By.ASSERTION) else {}
    return {
        "exact": _tally_json(scores.exact),
        "overlap": _tally_json(scores.overlap),
        **accuracy,
        "notes": len(notes),
        "left_out": left_out,
        "signature": rules.signature,
    }


def _tally_json(tally: Tally) -> dict[str, Any]:
    return {
        "micro": _counts_json(tally.micro),
        "macro": tally.macro._asdict(),
        "labels": {label or _UNTYPED_NAME: _counts_json(counts) for label, counts in tally.labels.items()},
    }


def _counts_json(counts: Counts) -> dict[str, float]:
    return {"precision": counts.precision, "recall": counts.recall, "f1": counts.f1, **counts._asdict()}


def mistakes_json(mistakes: Mapping[Kind, Sequence[Mistake]]) -> dict[str, Any]:
    return {
        kind.value: [
            {
                "count": mistake.times,
                "gold": mistake.gold._asdict() if mistake.gold else None,
                "found": mistake.found._asdict() if mistake.found else None,
                "doc": mistake.doc,
                "offset": mistake.offset,
                "context": mistake.context,
            }
            for mistake in listed
        ]
        for kind, listed in mistakes.items()
    }


def scores_table(scores: Scores) -> str:
    rules, _, left_out = scores.comparison
    lines = []
    rows = []
    for name, tally in (("exact", scores.exact), ("overlap", scores.overlap)):
        rows.append([name, "precision", "recall", "F1", "gold", "found", "right"])
        if rules.by not in (By.SPAN, By.CUI):
            rows += [_row(label or _UNTYPED_NAME, counts) for label, counts in tally.labels.items()]
            rows += [_row("micro", tally.micro), _row("macro", tally.macro), []]
        else:
            rows += [_row("micro", tally.micro), []]
    widths = [max(len(row[column]) for row in rows if len(row) > column) for column in range(len(rows[0]))]
    for row in rows:
        cells = [cell.rjust(width) for cell, width in zip(row[1:], widths[1:], strict=False)]
        lines.append("  ".join([row[0].ljust(widths[0]), *cells]) if row else "")
    if rules.by in (By.CUI, By.ASSERTION):
        micro = scores.exact.micro
        name = "accuracy at 1" if rules.by is By.CUI else "accuracy"
        lines.append(f"{name}: {micro.recall:.4f} ({micro.right} of {micro.gold})")
    lines += [f"left out, {reason.replace('_', ' ')}: {count}" for reason, count in left_out.items() if count]
    return "\n".join([*lines, visible(rules.signature)])


def _row(name: str, figures: Counts | Means) -> list[str]:
    rates = [f"{rate:.4f}" for rate in (figures.precision, figures.recall, figures.f1)]
    return [f"  {visible(name)}", *rates, *(map(str, figures) if isinstance(figures, Counts) else ())]


def mistakes_text(mistakes: Mapping[Kind, Sequence[Mistake]], by: By) -> str:
    sections = []
    for kind, listed in mistakes.items():
        if listed:
            lines = [f"wrong {_CLASS_NAMES[by]}" if kind is Kind.WRONG_CLASS else kind.replace("_", " ")]
            for mistake in listed:
                phrases = " -> ".join(_phrase_text(phrase, by) for phrase in (mistake.gold, mistake.found) if phrase)
                lines += [f"{mistake.times:5}  {phrases}", f"{'':9}{mistake.doc}:{mistake.offset}  {mistake.context}"]
            sections.append("\n".join(map(visible, lines)))
    return "\n\n".join(sections) or "no mistakes"


def _phrase_text(phrase: Phrase, by: By) -> str:
    return phrase.text if by is By.SPAN or not phrase.label else f"{phrase.text} ({phrase.label})"
