"""Notes from DocumentReference and DiagnosticReport, alone or in a Bundle. Nothing is ever fetched."""

import base64
import re
from collections.abc import Iterator, Mapping
from typing import Any

from conch_tools.errors import InputError
from conch_tools.formats.exports import BadNote, RawNote, Source
from conch_tools.formats.layout import Markup
from conch_tools.schema import Note
from conch_tools.storage.streams import undecoded_at

Resource = dict[str, Any]

# The content types that we read, best first. A resource may carry one note in several of them.
_MARKUPS = {
    "text/plain": None,
    "text/markdown": None,
    "text/html": Markup.HTML,
    "application/xhtml+xml": Markup.HTML,
    "text/rtf": Markup.RTF,
    "application/rtf": Markup.RTF,
}
_CHARSET = re.compile(r"charset\s*=\s*[\"']?([\w-]{1,40})", re.IGNORECASE)


def fhir_notes(
    resource: Resource, source: Source, fallback_id: str, where: str, references: Mapping[str, str] | None = None
) -> Iterator[RawNote | BadNote]:
    """A resource's notes. `references` turns the URLs of a Bundle's entries into such as `Patient/12`."""
    kind = _text_at(resource, "resourceType")
    if source.layout.line_field or source.layout.text_field or source.layout.id_field:
        raise InputError("FHIR has no columns; drop --id-field, --text-field and --line-field")
    if kind is None:
        yield BadNote(fallback_id, f'{where}: no "resourceType", so it is not FHIR; check the file and --from')
    elif kind == "Bundle":
        entries = _objects(resource, "entry")
        references = {
            url: name
            for entry in entries
            if (url := _text_at(entry, "fullUrl")) and (name := _name(entry.get("resource")))
        }
        for number, entry in enumerate(entries, 1):
            if isinstance(own := entry.get("resource"), dict):
                yield from fhir_notes(own, source, f"{fallback_id}.{number}", f"{where}, entry {number}", references)
    elif kind not in ("DocumentReference", "DiagnosticReport"):
        source.repairs.add("left out a resource that is no DocumentReference or DiagnosticReport", where)
    elif resource.get("status") == "entered-in-error" or resource.get("docStatus") == "entered-in-error":
        source.repairs.add("left out a note that was entered in error", where)
    else:
        doc = _text_at(resource, "id") or fallback_id
        try:
            content = _content(resource, source, where)
        except InputError as error:
            yield BadNote(doc, f"{where}: {error}")
            return
        if content:
            kept = {name: resource.get(name) for name in source.layout.keep}
            yield RawNote(
                Note(id=doc, text=content[0], meta=kept | _meta(resource, references or {})), where, content[1]
            )


def _content(resource: Resource, source: Source, where: str) -> tuple[str, Markup | None] | None:
    """The attachments of the best content type, or else a report's conclusion."""
    attachments = _objects(resource, "presentedForm")
    attachments += [own for content in _objects(resource, "content") for own in _objects(content, "attachment")]
    inline = [attachment for attachment in attachments if _text_at(attachment, "data")]
    for media_type, markup in _MARKUPS.items():
        if chosen := [attachment for attachment in inline if _media_type(attachment) == media_type]:
            return "\n\n".join(dict.fromkeys(_decoded(attachment, markup) for attachment in chosen)), markup
    if inline:
        source.repairs.add("left out an attachment that is a PDF, or otherwise not text, HTML or RTF", where)
    elif any("url" in attachment for attachment in attachments):
        source.repairs.add("left out an attachment that is only a URL, which is never fetched", where)
    elif not _text_at(resource, "conclusion"):
        source.repairs.add("left out a resource that holds no text", where)
    conclusion = _text_at(resource, "conclusion")
    return (conclusion, None) if conclusion else None


def _media_type(attachment: Resource) -> str:
    return (_text_at(attachment, "contentType") or "text/plain").partition(";")[0].strip().lower()


def _decoded(attachment: Resource, markup: Markup | None) -> str:
    try:
        content = base64.b64decode("".join(attachment["data"].split()), validate=True)
    except ValueError:
        raise InputError("an attachment's data is not base64; export it again") from None
    charset = _CHARSET.search(_text_at(attachment, "contentType") or "")
    try:
        text = content.decode(charset[1] if charset else "cp1252" if markup is Markup.RTF else "utf-8")
    except (LookupError, ValueError):
        text = None
    if text is None or undecoded_at(text := text.rstrip("\0")) is not None:
        raise InputError("an attachment is not text in its charset; name the right one in its contentType")
    return text


def _meta(resource: Resource, references: Mapping[str, str]) -> dict[str, str | None]:
    encounters = _objects(resource, "encounter") or _objects(resource.get("context"), "encounter")
    dates = [["effectiveDateTime"], ["effectivePeriod", "start"], ["date"], ["context", "period", "start"], ["issued"]]
    return {
        "patient": _reference(resource.get("subject"), "Patient", references),
        "encounter": _reference(encounters[0] if encounters else None, "Encounter", references),
        "date": next((date for path in dates if (date := _text_at(resource, *path))), None),
        "resource": _name(resource),
    }


def _reference(target: object, kind: str, references: Mapping[str, str]) -> str | None:
    """A Reference as text. One that has only an identifier takes the form of a search: `Patient?identifier=S|12`."""
    if url := _text_at(target, "reference"):
        return references.get(url, url)
    value = _text_at(target, "identifier", "value")
    return value and f"{kind}?identifier={_text_at(target, 'identifier', 'system') or ''}|{value}"


def _name(resource: object) -> str | None:
    kind, own_id = _text_at(resource, "resourceType"), _text_at(resource, "id")
    return kind and own_id and f"{kind}/{own_id}"


def _text_at(element: object, *path: str) -> str | None:
    for name in path:
        element = element.get(name) if isinstance(element, dict) else None
    return element if isinstance(element, str) and element else None


def _objects(element: object, name: str) -> list[Resource]:
    """The objects under a name, whether it holds one or a list."""
    value = element.get(name) if isinstance(element, dict) else None
    return [own for own in (value if isinstance(value, list) else [value]) if isinstance(own, dict)]
