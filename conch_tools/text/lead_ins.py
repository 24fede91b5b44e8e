"""Lead-ins, such as `Return if:`, and which lines are their items."""

from conch_tools.text.layout import layout_words
from conch_tools.text.lines import BANNER, SHORT_LINE, Line
from conch_tools.text.sections import Label

MAX_LEAD_IN = 200  # characters
MAX_LEAD_INS = 3


class LeadIn:
    """One that `is_open` ends its line with a colon, so that even lines without a bullet or indent are its items."""

    __slots__ = ("is_open", "item", "line", "text")

    def __init__(self, text: str, line: Line, is_open: bool, item: Line | None = None) -> None:
        self.text, self.line, self.is_open = text, line, is_open
        self.item = item  # its first


LeadIns = tuple[LeadIn, ...]  # the outermost first


def with_lead_in(lead_ins: LeadIns, text: str, line: Line, is_open: bool) -> LeadIns:
    """Add one for the current line, in place of any that the line has."""
    outer = lead_ins[:-1] if lead_ins and lead_ins[-1].line is line else lead_ins
    return (*outer[1 - MAX_LEAD_INS :], LeadIn(" ".join(text[-MAX_LEAD_IN:].split()), line, is_open))


def governing(lead_ins: LeadIns, line: Line, label: Label | None) -> LeadIns:
    """Those that a new line is an item of."""
    while lead_ins and not _is_item(line, label, lead_ins[-1]):
        lead_ins = lead_ins[:-1]
    if lead_ins and (last := lead_ins[-1]).item is None:
        return (*lead_ins[:-1], LeadIn(last.text, last.line, last.is_open, line))
    return lead_ins


def lead_in_field(lead_ins: LeadIns) -> str:
    """The `lead_in` of their items, with a line for each."""
    field = ""
    for own in reversed(lead_ins):
        field = f"{own.text}\n{field}" if field else own.text
        if not own.text.endswith(":"):  # an item's own details are not the list's
            break
    return field


def is_leading(sentence: str, line: Line) -> bool:
    """`Pertinent negatives`, `Return if` and `ON HOLD` lead into a list, though they lack a colon."""
    if ":" in sentence or len(sentence) < len(line.text) or (line.marker and not BANNER.match(sentence)):
        return False
    is_title = line.after_blank and sentence.isupper() and sentence.count(" ") < SHORT_LINE
    return is_title or sentence.rpartition(" ")[2].lower() in layout_words("leading_last")


def _is_item(line: Line, label: Label | None, lead_in: LeadIn) -> bool:
    own, first = lead_in.line, lead_in.item
    stands_under = line.indent > own.indent or (line.indent == own.indent and line.marker not in ("", own.marker))
    if first is None:
        if stands_under:
            return lead_in.is_open or not line.after_blank
        is_another = line.text.endswith(":") or (line.marker != "" and line.marker == own.marker)
        return (
            lead_in.is_open
            and not is_another
            and not (line.after_blank and line.is_prose)
            and (line.indent == own.indent or not own.marker)
        )
    if (line.marker, line.indent) != (first.marker, first.indent):
        is_renumbered = line.marker == first.marker == "1" and abs(line.indent - first.indent) < 3
        return is_renumbered or (stands_under and not line.marker and line.indent > own.indent and not first.marker)
    if stands_under:
        return not line.after_blank or bool(line.marker) or first.after_blank
    if line.text.endswith(":") or (line.after_blank and not (first.after_blank and not line.is_prose)):
        return False
    if label and label.mark == ":" and ":" not in first.text:
        return False
    if line.text.endswith(".") and not first.text.endswith("."):
        return False
    return first.is_prose or not line.is_prose or lead_in.text.count(" ") > 3  # instructions have long items
