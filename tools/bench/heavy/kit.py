"""What the workloads are made of.

A workload is a generator: it prepares, yields, does the timed work and yields its result.
"""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import bson
from bson.raw_bson import RawBSONDocument
from pymongo.collection import Collection
from pymongo.database import Database

Json = dict[str, Any]
Keys = list[tuple[str, int]]
Workload = Callable[[Database[Any]], Iterator[object]]

N = int(os.environ.get("DOCUMENTS", "200000"))
RAW = bson.CodecOptions(document_class=RawBSONDocument)


def raw(documents: Iterable[Json]) -> list[RawBSONDocument]:
    """Encodes the documents beforehand, so that the client has little to do while it is timed."""
    return [RawBSONDocument(bson.encode(document)) for document in documents]


def loading(documents: Sequence[RawBSONDocument], indexes: Sequence[Keys] = ()) -> Workload:
    def run(db: Database[Any]) -> Iterator[object]:
        db.work.drop()
        for keys in indexes:
            db.work.create_index(keys)
        yield None
        yield len(db.work.insert_many(documents).inserted_ids)

    return run


def changing(
    documents: Sequence[RawBSONDocument], indexes: Sequence[Keys], act: Callable[[Collection[Any]], object]
) -> Workload:
    def run(db: Database[Any]) -> Iterator[object]:
        db.work.drop()
        db.work.insert_many(documents)
        for keys in indexes:
            db.work.create_index(keys)
        yield None
        yield act(db.work)

    return run


def reading(act: Callable[[Database[Any]], object]) -> Workload:
    def run(db: Database[Any]) -> Iterator[object]:
        yield None
        yield act(db)

    return run


def pipeline(collection: str, *stages: Json) -> Workload:
    return reading(
        lambda db: sum(len(bson.decode_all(batch, RAW)) for batch in db[collection].aggregate_raw_batches(list(stages)))
    )


def find(collection: str, *arguments: Any, **options: Any) -> Workload:
    return reading(lambda db: sum(map(len, db[collection].find_raw_batches(*arguments, **options))))
