"""The records that pass between stages.

Each field is declared here, once. The checks of input, the columns of Parquet and Spark, and conch-spans(5) all come
from these declarations.
"""

from collections.abc import Iterable, Iterator
from types import UnionType
from typing import Annotated, Any, NamedTuple, NotRequired, Required, TypedDict, TypeVar, get_args, get_origin

ENGLISH = "ENG"  # UMLS's code, and the `language` of a span that has none
WINDOW = 10  # tokens in `left` and in `right`, by default
BATCH_CHARACTERS = 800_000  # so that a batch of long sentences takes little more memory than a usual one
UNTYPED_LABEL = "concept"  # of a concept without a semantic type
PROBLEM, TREATMENT, TEST, SOCIAL = ROLES = "problem", "treatment", "test", "social"
ATTRIBUTE_KINDS = (
    *("strength", "dose", "form", "route", "frequency", "duration", "result", "site", "side"),
    *("severity", "course", "stage", "time", "relative", "amount"),
)

# Stands in a stream where the input has paused. A stage then emits all that it can decide, and passes it on.
PAUSE: Any = {}


class Field(NamedTuple):
    command: str  # that writes it, without `conch-`; empty for a field of every record
    meaning: str
    column: int = 0  # its place in Parquet and Spark, if it has one. A new column takes the next number
    checked: bool = False  # a record in which it has another type is refused
    removed_by: str = ""  # the last command that needs it


class Note(TypedDict):
    id: str
    text: str
    meta: NotRequired[dict[str, Any] | None]
    continued: NotRequired[bool]  # the next record holds more of this note's text


class Located(TypedDict, total=False):
    """What sentences and spans share."""

    doc: Required[Annotated[str, Field("", "The note's id.", 1, True)]]
    start: Required[Annotated[int, Field("", "The offset of the sentence or phrase.", 2, True)]]
    end: Required[Annotated[int, Field("", "The offset just after it.", 3, True)]]
    text: Required[Annotated[str, Field("", "Its text.", 4, True)]]
    nonspace_start: Annotated[
        int, Field("", "How many non-space characters come before it, which places it in a BIO file.", 25, True)
    ]
    section: Annotated[
        str | None, Field("", "The normalised name of its section, such as `family_history`, or null.", 12, True)
    ]
    meta: Annotated[dict[str, Any] | None, Field("", "The columns named with `--keep`.", checked=True)]
    heading: Annotated[bool, Field("", "True for a heading, which holds no mention.", removed_by="link")]
    lead_in: Annotated[
        str,
        Field(
            "",
            "The lead-in or subheading that its sentence is under, such as `Denies:`. If there are several, each has "
            "a line, the outermost first.",
            checked=True,
            removed_by="qualify",
        ),
    ]
    columns: Annotated[
        list[str], Field("", "For a table's row, the header above each cell that is not empty.", 0, True, "qualify")
    ]
    preceding: Annotated[
        str, Field("", "The words before its sentence, if a long one was cut there.", 0, True, "qualify")
    ]
    abbreviations: Annotated[
        dict[str, list[str]], Field("", "The senses of the sentence's tokens by `--abbreviations`.", 0, True, "link")
    ]
    last: Annotated[
        bool, Field("", "True for a note's last sentence, or a sentence's last candidate.", removed_by="link")
    ]


class Sentence(Located, total=False):
    """It hands every field but `tokens` and `last` down to its spans, even one that we do not know."""

    tokens: Annotated[list[list[int]], Field("tokenize", "A start and an end for each token.", checked=True)]


class Candidate(TypedDict):
    cui: str
    name: str
    score: float


class Attribute(TypedDict, total=False):
    kind: Required[str]
    start: Required[int]
    end: Required[int]
    text: Required[str]
    value: float | str  # a table has the word in a column of its own, `value_text`
    high: float  # the end of a range
    second: float  # the 64 of 118/64; the 325 of 5/325 mg
    unit: str
    comparator: str
    name: str  # of a site's concept
    as_needed: bool
    earlier: bool  # the 2.1 of `fell from 2.1 to 1.4`
    column: str  # the header above a result in a table
    date: str  # that header in ISO 8601, if it settles a date


class Span(Located, total=False):
    sentence: Annotated[str, Field("chunk", "The phrase's sentence.", 23, True)]
    sentence_start: Annotated[int, Field("chunk", "The sentence's offset.", 24, True)]
    label: Annotated[
        str | None,
        Field("chunk", "`problem`, `treatment`, `test` or `social`, unless the index or tagger has others.", 5, True),
    ]
    confidence: Annotated[
        float, Field("chunk", "The finder's or tagger's probability that the span is a mention with this label.", 21)
    ]
    expansion: Annotated[str, Field("chunk", "The phrase with its abbreviations spelt out.", 20, True)]
    senses: Annotated[list[str], Field("chunk", "Every expansion, if an abbreviation has several.", 0, True, "link")]
    shorthand: Annotated[bool, Field("chunk", "True if the expansion rests on the bundled list.", removed_by="link")]
    head: Annotated[str, Field("chunk", "The phrase's main word, in lower case.", 0, True, "link")]
    joint: Annotated[
        int, Field("chunk", "For a candidate that joins two others, the length of the first.", 0, True, "link")
    ]
    left: Annotated[list[str], Field("chunk", "The tokens before the phrase, in lower case.", 0, True, "link")]
    right: Annotated[list[str], Field("chunk", "The tokens after it.", 0, True, "link")]
    finder: Annotated[
        bool,
        Field(
            "chunk",
            "True for the finder's records. A sentence without a mention gets one with an empty `text`, so that "
            "conch-link can look for a site's terms in it.",
            removed_by="link",
        ),
    ]
    window: Annotated[int, Field("chunk", "The finder's `--window`, unless it is the default.", 0, True, "link")]
    neighbours: Annotated[
        list[list[Any]],
        Field(
            "chunk",
            "The start, end and role of each of the sentence's mentions, if it has several, counted from its start. "
            "So a filter cannot hand one mention's dose to another.",
            checked=True,
            removed_by="qualify",
        ),
    ]
    gold_label: Annotated[str, Field("chunk", "With `--gold`, the gold's label.")]
    gold_cui: Annotated[list[str], Field("chunk", "With `--gold`, the gold's concept ids.")]
    gold_assertion: Annotated[str, Field("chunk", "With `--gold`, the gold's assertion.")]

    vector: Annotated[str, Field("compose", "Little-endian float16 numbers, in base64.", 0, True, "link")]
    space: Annotated[
        str, Field("compose", "The fingerprint of the word vectors, a slash, and the composition.", 0, True, "link")
    ]

    cui: Annotated[str | None, Field("link", "The concept's id in the index, or null if none is close.", 6, True)]
    name: Annotated[str | None, Field("link", "The concept's preferred name.", 7)]
    role: Annotated[
        str, Field("link", "The default label that `label` stands for, if a label map renamed it.", 0, True)
    ]
    types: Annotated[list[str] | None, Field("link", "The concept's semantic types.", 16, True)]
    codes: Annotated[list[str] | None, Field("link", "All of the concept's codes, as SOURCE:CODE.", 17, True)]
    code: Annotated[
        str | None,
        Field("link", "The one standard code for these words, such as `ICD10CM:M25.561`, or null.", 28, True),
    ]
    code_name: Annotated[str | None, Field("link", "That code's official name.", 29, True)]
    score: Annotated[float | None, Field("link", "From 0 to 1: about the chance that the link is right.", 13)]
    match: Annotated[str | None, Field("link", "`exact`, `abbreviation`, `vector` or `override`.", 14)]
    matched_name: Annotated[str | None, Field("link", "The name that matched.", 15)]
    term_start: Annotated[
        int, Field("link", "The start of the words that name the concept or, without one, of the head.", 18, True)
    ]
    term_end: Annotated[int, Field("link", "Their end.", 19, True)]
    candidates: Annotated[
        list[Candidate], Field("link", "With `--top`, the best concepts, each with `cui`, `name` and `score`.", 22)
    ]
    index: Annotated[str, Field("link", "The index's fingerprint.", 26)]
    language: Annotated[str, Field("link", "The index's language, unless it is English.", 27)]

    assertion: Annotated[
        str | None,
        Field("assert", "`present`, `absent`, `possible`, `conditional`, `hypothetical` or `someone_else`.", 8, True),
    ]
    historical: Annotated[bool, Field("assert", "True if it is told as history, which need not be over.", 9)]
    status: Annotated[
        str | None,
        Field(
            "assert",
            "`stopped`, `allergy` or `avoid`; for `social`, `current`, `former` or `never`; or null.",
            10,
        ),
    ]
    cue: Annotated[str | None, Field("assert", "The words that decided, or null.", 11)]

    attributes: Annotated[
        list[Attribute] | None,
        Field(
            "qualify", "Doses, results, sites, times and so on, in the note's order. See conch-qualify(1).", 30, True
        ),
    ]


def _declared(record: type) -> dict[str, tuple[Any, Field]]:
    hints = {
        name: hint if hasattr(hint, "__metadata__") else get_args(hint)[0]
        for name, hint in record.__annotations__.items()
    }
    return {name: (hint.__origin__, hint.__metadata__[0]) for name, hint in hints.items()}


FIELDS = _declared(Sentence) | _declared(Span)  # each field's Python type and declaration
COLUMNS = {name: hint for name, (hint, own) in sorted(FIELDS.items(), key=lambda item: item[1][1].column) if own.column}
SPAN_FIELDS = dict.fromkeys(["doc", "start", "end", "text"], "give spans as conch-chunk writes them")

Record = TypeVar("Record", Note, Sentence, Span)


def json_types(hint: Any) -> tuple[type, ...]:
    """The classes that a value may have: `list[str] | None` gives list and NoneType."""
    return tuple(get_origin(own) or own for own in (get_args(hint) if isinstance(hint, UnionType) else [hint]))


def removed_by(command: str) -> tuple[str, ...]:
    return tuple(name for name, (_, field) in FIELDS.items() if field.removed_by == command)


def is_placeholder(span: Span) -> bool:
    """Whether the record only carries a sentence in which the finder saw no mention."""
    return "finder" in span and not span["text"]


def role_of(span: Span) -> str | None:
    """What kind of mention it is, whatever a label map calls it."""
    label = span.get("role") or span.get("label") or span.get("gold_label")
    return str(label).lower() if label else None


def batches(records: Iterable[Record], size: int) -> Iterator[tuple[list[Record], list[Record]]]:
    """Lists of up to `size` records, each with what to emit after it: PAUSE if a pause ended it, or nothing."""
    batch: list[Record] = []
    characters = 0
    for record in records:
        if record is PAUSE:
            yield batch, [PAUSE]
            batch, characters = [], 0
        else:
            batch.append(record)
            characters += len(record["text"])
            if len(batch) == size or characters >= BATCH_CHARACTERS:
                yield batch, []
                batch, characters = [], 0
    if batch:
        yield batch, []
