"""Notes from FHIR. All resources here are invented."""

import base64
import json

import pytest

from conch_tools.errors import InputError
from conch_tools.formats.layout import NoteFormat


def attachment(content_type, text, encoding="utf-8"):
    return {"contentType": content_type, "data": base64.encodebytes(text.encode(encoding)).decode()}


def document(name, *attachments, **more):
    content = [{"attachment": own} for own in attachments]
    return {"resourceType": "DocumentReference", "id": name, "status": "current", "content": content, **more}


def lines(*resources):
    return "".join(json.dumps(resource) + "\n" for resource in resources)


def test_the_content_type_chooses_the_attachment_its_charset_and_its_markup(read):
    given = lines(
        document("a", attachment("application/pdf", "%PDF"), attachment("text/html", "<p>No &amp;lt;</p>")),
        document("b", attachment("text/rtf", "{\\rtf1 Rash}"), attachment("Text/Plain; charset=cp1252", "é", "cp1252")),
        document("c", attachment("application/rtf", "{\\rtf1 Rash}"), text={"div": "<div/>"}),
        {"resourceType": "DiagnosticReport", "id": "d", "presentedForm": [attachment("text/plain", "Gout.")]},
        {"resourceType": "DiagnosticReport", "id": "e", "conclusion": "No mass."},
    )
    assert read("export", given) == ({"a": "No &lt;", "b": "é", "c": "Rash", "d": "Gout.", "e": "No mass."}, "")


def test_what_is_left_out_is_counted(read):
    given = lines(
        *[document("a", {"contentType": "text/plain", "url": "Binary/1"})] * 2,
        document("b", attachment("application/pdf", "%PDF")),
        document("c", attachment("text/plain", "Gout."), docStatus="entered-in-error"),
        {"resourceType": "Patient", "id": "d"},
        {"resourceType": "DiagnosticReport", "id": "e"},
    )
    texts, warned = read("export.ndjson", given)
    assert texts == {}
    for line, what in zip(
        warned.splitlines(), ["fetched (2 in", "PDF", "in error", "is no Doc", "no text"], strict=True
    ):
        assert what in line


@pytest.mark.parametrize("indent", [None, 2])
def test_a_bundle_on_stdin_gives_the_patient_the_encounter_and_the_date(sh, indent):
    context = {"encounter": [{"identifier": {"system": "urn:x", "value": "9"}}]}
    note = document("n1", attachment("text/plain", "Gout."), subject={"reference": "urn:uuid:1"}, context=context)
    entries = [
        {"resource": note | {"date": "2026-01-31T10:00:00Z"}},
        {"fullUrl": "urn:uuid:1", "resource": {"resourceType": "Patient", "id": "p7"}},
    ]
    bundle = json.dumps({"entry": entries, "resourceType": "Bundle"}, indent=indent)
    (sentence,) = sh.records("conch-tokenize --keep status", bundle)
    assert (sentence["doc"], sentence["text"]) == ("n1", "Gout.")
    assert sentence["meta"] == {
        "status": "current",
        "patient": "Patient/p7",
        "encounter": "Encounter?identifier=urn:x|9",
        "date": "2026-01-31T10:00:00Z",
        "resource": "DocumentReference/n1",
    }


def test_a_flattened_export_is_a_table_unless_it_is_named_as_fhir(read):
    assert read("a.jsonl", lines({"resourceType": "DocumentReference", "id": 1, "text": "Gout."}))[0] == {"1": "Gout."}
    with pytest.raises(InputError, match='no "resourceType"'):
        read("a.jsonl", lines({"id": 1, "text": "Gout."}), format=NoteFormat.FHIR)


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ({"data": "Has gout."}, "not base64"),
        (attachment("text/plain", "é", "cp1252"), "not text in its charset"),
        (attachment("text/plain; charset=nonsense", "a"), "not text in its charset"),
    ],
)
def test_a_bad_attachment_is_refused(read, bad, message):
    with pytest.raises(InputError, match=f"line 1: .*{message}"):
        read("export.ndjson", lines(document("a", bad)))
