"""The schema, documents and aggregations of the embedded index.

Each of Tantivy's text fields costs a commit a millisecond, however small the batch. So all of Kraul's fields
share two of them, and a prefix on each term says whose it is.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from string import ascii_uppercase
from typing import Any

import msgspec
import tantivy
from tantivy import Query, Searcher

from streams.events import Placement
from streams.records import Kind, Record
from streams.search.analysis.document import Document, documents_of
from streams.search.clauses import COUNTED_FIELDS, SORT_KEYS, WORD_FIELDS, Field, Grouping, Number, Trait
from streams.search.index import Entry, count_in, result_aggregations

_CAPITALS = ascii_uppercase + "ÀÁÂÃÄÅÆÇÈÉÊËÌÍÎÏ"
# Three letters that no word has, so that the two edits of a fuzzy query cannot reach another field's terms.
_PREFIXES = {field: 3 * letter for field, letter in zip(Field, _CAPITALS, strict=False)}

# Tantivy counts a column with one value for every document five to ten times as fast as any other. So a
# missing value is "", and the first categories have a column each.
_LISTS = (Field.COLOUR, Field.SIZE, Field.ATTRIBUTE)
_OWN_COLUMN = tuple(field for field in COUNTED_FIELDS if field not in {Field.CATEGORY, *_LISTS})
_LEVELS = tuple(f"category{level}" for level in range(4))
_DEEPER = "deeper"
_HAS_DEEPER_LEVELS = "deep"
_BUCKETS_PER_VALUE = 10
"""The most frequent values of the index need not be those of each segment and level."""


def _schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    builder.add_text_field("url", fast=True, tokenizer_name="raw", index_option="basic")
    builder.add_text_field("variant_of", tokenizer_name="raw", index_option="basic")
    builder.add_integer_field("version", fast=True)
    builder.add_bytes_field("record", stored=True)
    builder.add_bytes_field("placements", stored=True)
    builder.add_float_field("weight", fast=True)
    builder.add_text_field("words", tokenizer_name="whitespace", index_option="basic")
    builder.add_text_field("labels", tokenizer_name="raw", index_option="basic")
    builder.add_json_field("counted", fast=True, tokenizer_name="raw", index_option="basic")
    for number in Number:
        builder.add_integer_field(number, fast=True)
    return builder.build()


SCHEMA = _schema()
_decode_record = msgspec.json.Decoder(Record).decode
_decode_placements = msgspec.json.Decoder(tuple[Placement, ...]).decode


def documents(url: str, entry: Entry) -> list[tantivy.Document]:
    version, record, placements = entry
    fields: dict[str, object] = {"url": url, "version": version}
    if placements:
        fields["placements"] = msgspec.json.encode(placements)
    if record is None:
        # No query finds it, but a column with gaps is slower to read.
        fields.update({str(key): 0 for key in SORT_KEYS}, counted=_columns({}), weight=0.0)
        return [tantivy.Document.from_dict(fields, SCHEMA)]
    page, *variants = documents_of(record, placements)
    fields["record"] = msgspec.json.encode(record)
    return [_document(page, fields), *(_document(each, {"variant_of": url}) for each in variants)]


def _document(document: Document, fields: dict[str, object]) -> tantivy.Document:
    terms, numbers, weight = document
    words, labels = [], []
    for field, values in terms.items():
        prefix = _PREFIXES[field]
        if field in WORD_FIELDS:
            words.append(prefix + f" {prefix}".join(values))
        else:
            labels += [prefix + value for value in values]
    if len(terms.get(Field.CATEGORY, ())) > len(_LEVELS):
        labels.append(_HAS_DEEPER_LEVELS)
    fields.update(
        numbers.items(), words=" ".join(words), labels=labels, counted=_columns(terms), weight=weight
    )
    return tantivy.Document.from_dict(fields, SCHEMA)


def _columns(terms: Mapping[Field, list[str]]) -> dict[str, object]:
    categories = terms.get(Field.CATEGORY, [])
    columns: dict[str, object] = dict.fromkeys(_LEVELS, "")
    columns.update(zip(_LEVELS, categories, strict=False))
    for field in _OWN_COLUMN:
        columns[field] = terms.get(field, ("",))[0]
    columns.update((field, terms[field]) for field in _LISTS if field in terms)
    if deeper := categories[len(_LEVELS) :]:
        columns[_DEEPER] = deeper
    return columns


def entry_in(stored: tantivy.Document, version: int = 0) -> Entry:
    record, placements = stored.get_first("record"), stored.get_first("placements")
    return Entry(version, record and _decode_record(record), _decode_placements(placements or b"[]"))


def counts(
    searcher: Searcher, query: Query, limits: Mapping[Field, int], by: Grouping | None
) -> dict[Field, Counter[str]]:
    """At least the most frequent terms of each field among the matches."""
    columns: dict[str, int] = {str(field): limit for field, limit in limits.items()}
    if categories := columns.pop(Field.CATEGORY, 0):
        columns |= dict.fromkeys(_LEVELS, categories)
    found = _aggregate(searcher, query, columns, by)
    if categories and searcher.doc_freq("labels", _HAS_DEEPER_LEVELS):
        deep = Query.term_query(SCHEMA, "labels", _HAS_DEEPER_LEVELS, "basic")
        found |= _aggregate(searcher, query.and_must_match(deep), {_DEEPER: categories}, by)
    totals = {field: Counter(found.get(field)) for field in limits}
    for level in (*_LEVELS, _DEEPER) if categories else ():
        totals[Field.CATEGORY].update(found.get(level))
    return totals


def _aggregate(
    searcher: Searcher, query: Query, limits: Mapping[str, int], by: Grouping | None
) -> dict[str, dict[str, int]]:
    """Telling results apart costs eight times a plain count, so it is done only for those that need it."""

    def buckets(among: Query, **within: object) -> Iterator[tuple[str, dict[str, Any]]]:
        request = {}
        for column, limit in limits.items():
            many, is_a_summand = limit * _BUCKETS_PER_VALUE, within or column in {*_LEVELS, _DEEPER}
            sizes = {"size": many if is_a_summand else limit + 1, "segment_size": many}
            request[column] = {"terms": {"field": f"counted.{column}", **sizes}, **within}
        for column, each in searcher.aggregate(among, request).items():
            yield from ((column, bucket) for bucket in each["buckets"] if bucket["key"])

    found: dict[str, dict[str, int]] = {column: {} for column in limits}
    for column, bucket in buckets(query):
        found[column][bucket["key"]] = bucket["doc_count"]
    if by:
        shared = query.and_must_match(Query.range_query(SCHEMA, by.alone, tantivy.FieldType.Integer, 0, 0))
        for column, bucket in buckets(shared, aggs=result_aggregations(by, str)):
            if bucket["key"] in found[column]:
                found[column][bucket["key"]] -= bucket["doc_count"] - count_in(bucket)
    return found


def stored_term(field: Field, term: str) -> tuple[str, str]:
    """Tantivy's field, and the term as it stands there."""
    return "words" if field in WORD_FIELDS else "labels", _PREFIXES[field] + term


def stored_terms(field: Field, terms: Iterable[str]) -> tuple[str, list[str]]:
    name, prefix = stored_term(field, "")
    return name, [prefix + term for term in terms]


# A tombstone has no kind.
LIVE = Query.term_set_query(SCHEMA, *stored_terms(Field.KIND, Kind)).and_must_not_match(
    Query.term_query(SCHEMA, *stored_term(Field.TRAIT, Trait.VARIANT), "basic")
)
