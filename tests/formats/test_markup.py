"""All notes here are invented."""

import html

import pytest
from hypothesis import given
from hypothesis import strategies as st

from conch_tools.errors import InputError
from conch_tools.formats import markup
from conch_tools.formats.layout import Markup, NoteFormat
from conch_tools.formats.markup import plain_text

HTML = [
    ("<p>K <normal, no rash, Na >140<td nowrap>", "K <normal, no rash, Na >140"),
    ("<head><title>Gout</title><style>p{}</style></head><p>No <b>fe</b>ver<!-- x --></p><p>Rash", "No fever\n\nRash"),
    (
        "<div>\n  Denies&nbsp;pain,\n  <i>Crohn&#39;s</i> </div><div>b<br>\n c<br></div><div>d",
        "Denies pain, Crohn's\nb\nc\nd",
    ),
    (
        "<table><tr><th>Lab<th> Jan <th>Feb<tr><td><p>K</p></td> <td></td><td><p>5.3</p></table>",
        "Lab\tJan\tFeb\nK\t\t5.3\n",
    ),
    ("<table><tr><td colspan=2>a<td>b<tr><td><td>c<td></tr><tr><td>d</table>e", "a\t\tb\n\tc\t\nd\n\ne"),
    (
        "<table><tr><td>Sulfa<td>Mild:<br>rash<p>hives</p><tr><td>No fever<br>Gout",
        "Sulfa\tMild: rash; hives\nNo fever\nGout\n",
    ),
    ("<table><tr><td>Labs<table><tr><td>K<td>5</table>Gout</table>", "Labs\n\nK\t5\n\nGout\n"),
    ("Denies:<ul><li><p>cough</p></li><li>fever</ul>", "Denies:\n- cough\n\n- fever"),
    ("<p><input type=checkbox>Cough <input type=checkbox checked> Rash", "[ ] Cough [x] Rash"),
    ("<p>WBC 5 x10<sup>3</sup>, 1<sup>st</sup>", "WBC 5 x10^3, 1st"),
    ('<p>On <s>warfarin</s> apixaban<span style="display: none"> <b>gout</b></span>', "On apixaban"),
    ("<pre>K    5.3\nNa   140</pre>", "K    5.3\nNa   140"),
    ("<b>Meds:</b>\naspirin\nK <normal, Na <130 &amp; falling", "Meds:\naspirin\nK <normal, Na <130 & falling"),
    ("<html><body><p>a</p></body></html><html><body><p>b</p></body></html> c", "a\n\nb\n\nc"),
    ("", ""),
]
RTF = [
    (r"{\rtf1\ansi{\fonttbl{\f0 Arial;}}No {\b fe}ver\par Sj\'f6gren\~\u8805?3\tab x}", "No fever\nSjögren ≥3\tx"),
    (r"{\rtf1\trowd\cellx9 K\cell\cell 5.3\cell\row Na\cell 140\cell\row}", "K\t\t5.3\nNa\t140\n"),
    (r"{\rtf1\pard\intbl Sulfa\cell rash\par hives\cell\row\pard Gout\par}", "Sulfa\trash; hives\nGout\n"),
    (r"{\rtf1 On \strike warfarin \strike0 apixaban{\v  gout}{\deleted x\par} 10{\super 3}}", "On apixaban\n 10^3"),
    (r'{\rtf1{\field{\*\fldinst{HYPERLINK "gout"}}{\fldrslt{ Rash}}}{\pict\bin2 }}}}', " Rash"),
    (r"{\rtf1 \u-10179?\u-8704?}" + "\r\n\0" + r"{\rtf1 Addendum}", "😀\nAddendum"),
    ("Plain {text}\nh\\o gout", "Plain {text}\nh\\o gout"),
]
ESCAPES = [
    (r"a\r\nb\tc \\n h\o", "a\r\nb\tc \\n h\\o"),
    (r"a\.br\b\X0D0A\c \T\ \H\d\N\ e_x000D_", "a\nb\r\nc & d e\r"),
    (r"\N", ""),
]
CASES = {Markup.HTML: HTML, Markup.RTF: RTF, Markup.ESCAPES: ESCAPES}


@pytest.mark.parametrize(("kind", "text", "plain"), [(kind, *case) for kind in CASES for case in CASES[kind]])
def test_plain_text(kind, text, plain):
    assert plain_text(text, kind) == plain


@given(st.text("ab <>&;\\{}é≥\n\t'"))
def test_any_text_survives_each_markup(text):
    rtf = "".join({"\n": "\\par ", "\t": "\\tab "}.get(char, f"\\u{ord(char)}?") for char in text)
    assert plain_text(f"<pre>x{html.escape(text)}</pre>", Markup.HTML) == f"x{text}"
    assert plain_text(f"{{\\rtf1 {rtf}}}", Markup.RTF) == text.replace("\t\n", "\n")
    assert plain_text(text.replace("\\", "\\\\").replace("\n", "\\n"), Markup.ESCAPES) == text


@pytest.mark.parametrize(
    ("kind", "text", "message"),
    [
        (Markup.HTML, "<div>" * 1001, "nested over 1,000 deep"),
        (Markup.RTF, "{\\rtf1" + "{" * 1000, "nested over 1,000 deep"),
        (Markup.RTF, "{\\rtf1 Denies", "cut off; .* --line-field"),
        (Markup.RTF, "{\\rtf1 Denies} fever", "text after the end"),
        (Markup.RTF, "{\\rtf1 \\u99999999?}", "damaged"),
    ],
    ids=range(5),
)
def test_refusals(kind, text, message):
    with pytest.raises(InputError, match=message):
        plain_text(text, kind)


def test_a_files_ending_implies_its_markup_unless_it_is_named_as_text(read):
    long = "<p>" + "No <b>fever</b>. " * 20_000  # in several blocks
    assert read("a.HTM", long) == ({"a": ("No fever. " * 20_000).strip()}, "")
    assert read("a.htm", long, format=NoteFormat.TEXT)[0] == {"a": long}


def test_a_note_past_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(markup, "MAX_MARKUP_CHARACTERS", 10)
    with pytest.raises(InputError, match=r"a\.rtf: a note with markup has over 10 characters"):
        read("a.rtf", "{\\rtf1 No fever.}")
