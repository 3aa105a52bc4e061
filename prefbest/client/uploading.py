"""Requests that carry tables, of which a collection of passages is cut down to what is needed."""

from collections.abc import Mapping, Sequence
from typing import Any

from evaluation.formats.cells import plain
from evaluation.formats.datasets import Dataset
from evaluation.formats.source import Source
from prefbest.client import inputs
from prefbest.client.api import Api, Part, Reply
from prefbest.client.errors import Error, reading_input


def upload(api: Api, path: str, tables: Mapping[str, Any], **fields: Any) -> Reply:
    """Post the tables and the other fields that are not None, and return the reply.

    Only the server knows which passages it needs. So it is first asked, by the same request
    without the passages, which changes nothing.
    """
    given = {kind: table for kind, table in tables.items() if table is not None}
    passages = given.pop("passages", None)
    parts = [part for name, value in fields.items() for part in _field_parts(name, value)]
    with reading_input():
        parts += [part for kind, table in given.items() for part in _table_parts(kind, table)]
    if passages is None:
        return api.call("POST", path, parts=parts)
    try:
        return api.call("POST", path, parts=[*parts, *_field_parts("list_passages", True)])
    except Error as error:
        if error.code != "passages_needed":
            raise
        doc_ids = error.details["ids"]
    with reading_input():
        parts.append(_file_part("passages", inputs.needed_passages(passages, doc_ids)))
    return api.call("POST", path, parts=parts)


def with_dataset(
    tables: Mapping[str, Any], dataset: object, parts: Sequence[str]
) -> dict[str, Any]:
    """Return the tables, with the dataset's part in place of each of these that is left out."""
    if dataset is None:
        return dict(tables)
    with reading_input():
        loaded = Dataset(dataset)
    return {**tables, **{part: loaded.source(part) for part in parts if tables.get(part) is None}}


def _field_parts(name: str, value: Any) -> list[Part]:
    if isinstance(value, list):
        return [part for each in value for part in _field_parts(name, each)]
    if (value := plain(value)) is None:
        return []
    text = inputs.as_json(value) if isinstance(value, bool | Mapping) else str(value)
    return [(name, (None, text.encode(errors="replace")))]


def _table_parts(kind: str, given: Any) -> list[Part]:
    if kind == "runs":
        runs = inputs.named_sources("run", given)
        files = [_file_part("runs", source) for source in runs.values()]
        return [*files, *_field_parts("run_names", list(runs))]
    if kind == "label_sets":  # the API names each after its file
        named = inputs.named_sources("labels", given).items()
        return [_file_part("labels", Source(name, source.open)) for name, source in named]
    return [_file_part(kind, inputs.source_of(kind, given))]


def _file_part(field: str, source: Source) -> Part:
    try:
        with source.open() as file:
            return field, (source.name, file.read())
    except OSError as error:
        raise source.error(None, f"cannot be read ({error.strerror}).") from error
