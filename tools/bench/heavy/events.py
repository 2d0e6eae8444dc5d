"""Small events of about 130 bytes with random string ids, and the users who caused them."""

import datetime
import random
from collections.abc import Callable
from typing import Any

import pymongo
from kit import Json, N, Workload, changing, find, loading, pipeline, raw, reading
from pymongo.collection import Collection
from pymongo.database import Database

rng = random.Random(11)
START = datetime.datetime(2026, 3, 1)
KINDS = ["view", "click", "cart", "buy", "error"]


def event(i: int) -> Json:
    return {
        "_id": f"{rng.getrandbits(96):024x}",
        "user": f"u{rng.randrange(N // 10)}",
        "kind": rng.choices(KINDS, [60, 25, 8, 5, 2])[0],
        "at": START + datetime.timedelta(seconds=i),
        "ms": rng.lognormvariate(4, 1),
        "page": f"/p/{rng.randrange(3000)}",
        "ok": rng.random() > 0.1,
    }


EVENTS = raw(event(i) for i in range(2 * N))
USERS = raw({"_id": i, "name": f"u{i}", "country": rng.randrange(40)} for i in range(N // 10))
INDEXES = [[("user", 1)], [("kind", 1), ("at", 1)], [("at", 1)]]
PICKED = [document["_id"] for document in rng.sample(EVENTS[: N // 2], 5000)]
MIDDLE = START + datetime.timedelta(seconds=N)


def prepare(db: Database[Any]) -> None:
    for keys in INDEXES:
        db.events.create_index(keys)
    db.events.insert_many(EVENTS)
    db.users.insert_many(USERS)


def on_copy(act: Callable[[Collection[Any]], object]) -> Workload:
    return changing(EVENTS[: N // 2], INDEXES[:1], act)


def written_by(db: Database[Any], *stages: Json) -> int:
    db.events.aggregate(list(stages))
    return db.work.estimated_document_count()


WORK: dict[str, Workload] = {
    "load": loading(EVENTS[: N // 2]),
    "load-three-indexes": loading(EVENTS[: N // 2], INDEXES),
    "build-unique-index": on_copy(lambda c: c.create_index([("at", 1), ("user", 1)], unique=True)),
    "update-by-pipeline": on_copy(
        lambda c: c.update_many({}, [{"$set": {"slow": {"$gt": ["$ms", 100]}}}]).modified_count
    ),
    "rename-field": on_copy(lambda c: c.update_many({"ok": True}, {"$rename": {"page": "path"}}).modified_count),
    "delete-all": on_copy(lambda c: c.delete_many({}).deleted_count),
    "replace-batch": on_copy(
        lambda c: c.bulk_write([pymongo.ReplaceOne({"_id": key}, {"user": "none"}) for key in PICKED]).modified_count
    ),
    "delete-batch": on_copy(
        lambda c: c.bulk_write([pymongo.DeleteOne({"_id": key}) for key in PICKED], ordered=False).deleted_count
    ),
    "out": changing([EVENTS[0]], [], lambda c: written_by(c.database, {"$match": {"kind": "click"}}, {"$out": "work"})),
    "merge": changing(
        [EVENTS[0]],
        [],
        lambda c: written_by(c.database, {"$group": {"_id": "$user", "n": {"$sum": 1}}}, {"$merge": "work"}),
    ),
    "read-by-id-order": find("events", {}, sort=[("_id", 1)], limit=N // 2),
    "ids-5000": find("events", {"_id": {"$in": PICKED}}),
    "time-range": find("events", {"at": {"$gte": MIDDLE, "$lt": MIDDLE + datetime.timedelta(seconds=N // 4)}}),
    "newest-first": find("events", {"kind": "view"}, sort=[("at", -1)], limit=N // 4),
    "either": find("events", {"$or": [{"kind": "error"}, {"user": {"$in": ["u1", "u2", "u3"]}}]}),
    "sort-all": find("events", {}, {"ms": 1}, sort=[("ms", 1)]),
    "count-scan": reading(lambda db: db.events.count_documents({"ok": False, "ms": {"$gt": 50}})),
    "count-range": reading(lambda db: db.events.count_documents({"at": {"$gte": MIDDLE}})),
    "distinct-users": reading(lambda db: len(db.events.distinct("user", {"kind": "buy"}))),
    "per-user": pipeline(
        "events", {"$group": {"_id": "$user", "n": {"$sum": 1}, "mean": {"$avg": "$ms"}, "last": {"$max": "$at"}}}
    ),
    "per-hour": pipeline(
        "events",
        {
            "$group": {
                "_id": {"hour": {"$dateTrunc": {"date": "$at", "unit": "hour"}}, "kind": "$kind"},
                "n": {"$sum": 1},
            }
        },
    ),
    "pages-per-user": pipeline(
        "events",
        {"$group": {"_id": "$user", "pages": {"$addToSet": "$page"}}},
        {"$project": {"n": {"$size": "$pages"}}},
    ),
    "buckets": pipeline("events", {"$bucket": {"groupBy": "$ms", "boundaries": [0, 10, 100, 1000], "default": "slow"}}),
    "running-total": pipeline(
        "events",
        {"$match": {"kind": "buy"}},
        {
            "$setWindowFields": {
                "partitionBy": "$page",
                "sortBy": {"at": 1},
                "output": {"sum": {"$sum": "$ms", "window": {"documents": ["unbounded", "current"]}}},
            }
        },
    ),
    "join-by-index": pipeline(
        "users",
        {"$match": {"country": {"$lt": 8}}},
        {"$lookup": {"from": "events", "localField": "name", "foreignField": "user", "as": "e"}},
        {"$project": {"n": {"$size": "$e"}}},
    ),
    "join-by-hash": pipeline(
        "events",
        {"$match": {"kind": "error", "at": {"$lt": START + datetime.timedelta(seconds=N // 20)}}},
        {"$lookup": {"from": "users", "localField": "user", "foreignField": "name", "as": "u"}},
    ),
}
