"""A shop's orders, of about 450 bytes with nested fields and arrays, and five indexes."""

import datetime
import random
from collections.abc import Callable
from typing import Any

import bson
import pymongo
from kit import Json, N, Workload, changing, find, loading, pipeline, raw, reading
from pymongo.collection import Collection
from pymongo.database import Database

rng = random.Random(7)
WORDS = ["".join(rng.choices("etaoinshrdlucmfw", k=rng.randint(3, 9))) for _ in range(3000)]
START = datetime.datetime(2025, 1, 1)


def order(i: int) -> Json:
    return {
        "_id": bson.ObjectId(f"{i:024x}"),
        "customer": rng.randrange(N // 20),
        "shop": rng.randrange(50),
        "state": rng.choices(["done", "sent", "open", "void"], [80, 10, 8, 2])[0],
        "at": START + datetime.timedelta(seconds=i * 150),
        "mail": f"{rng.choice(WORDS)}{i}@example.org",
        "address": {"city": WORDS[rng.randrange(200)], "street": rng.choice(WORDS), "zip": rng.randrange(99999)},
        "lines": [
            {"sku": rng.randrange(2000), "n": rng.randint(1, 5), "cents": rng.randrange(100, 9999)}
            for _ in range(rng.randint(1, 5))
        ],
        "tags": rng.sample(WORDS[:100], 3),
        "note": " ".join(rng.choices(WORDS, k=20)),
        "cents": rng.randrange(10**6),
    }


ORDERS = raw(order(i) for i in range(N))
CUSTOMERS = raw({"_id": i, "name": rng.choice(WORDS), "boss": i // 4, "tier": i % 5} for i in range(N // 20))
RANDOM_IDS = raw(
    {"_id": bson.Binary(rng.randbytes(16), 4), "n": i, "note": WORDS[i % 3000] * 20} for i in range(N // 2)
)
INDEXES = [
    [("customer", 1), ("at", -1)],
    [("state", 1), ("cents", 1)],
    [("mail", 1)],
    [("tags", 1)],
    [("shop", 1), ("at", 1)],
]
PICKED = rng.sample(range(N // 20), 1000)


def prepare(db: Database[Any]) -> None:
    db.orders.insert_many(ORDERS)
    db.customers.insert_many(CUSTOMERS)
    for keys in INDEXES:
        db.orders.create_index(keys)


def on_copy(act: Callable[[Collection[Any]], object]) -> Workload:
    return changing(ORDERS[: N // 2], INDEXES[1:2], act)


WORK: dict[str, Workload] = {
    "load": loading(ORDERS[: N // 2]),
    "load-five-indexes": loading(ORDERS[: N // 4], INDEXES),
    "load-random-ids": loading(RANDOM_IDS),
    "build-index": on_copy(lambda c: c.create_index(INDEXES[0])),
    "update-many": on_copy(lambda c: c.update_many({}, {"$inc": {"address.zip": 1}}).modified_count),
    "update-indexed": on_copy(lambda c: c.update_many({"state": "sent"}, {"$set": {"state": "done"}}).modified_count),
    "delete-many": on_copy(lambda c: c.delete_many({"shop": {"$lt": 25}}).deleted_count),
    "upsert-batch": on_copy(
        lambda c: (
            c.bulk_write(
                [
                    pymongo.UpdateOne({"_id": bson.ObjectId(f"{i:024x}")}, {"$set": {"seen": 1}}, upsert=True)
                    for i in range(N // 2 - 5000, N // 2 + 5000)
                ]
            ).upserted_count
        )
    ),
    "read-all": find("orders", {}),
    "read-two-fields": find("orders", {}, {"mail": 1, "address.city": 1}),
    "covered": find("orders", {"state": "done"}, {"_id": 0, "cents": 1}),
    "by-tag": find("orders", {"tags": {"$all": WORDS[:2]}}),
    "in-1000": find("orders", {"customer": {"$in": PICKED}}),
    "regex-scan": find("orders", {"note": {"$regex": WORDS[5] + " " + WORDS[6][:1], "$options": "i"}}),
    "regex-on-index": find("orders", {"mail": {"$regex": "777@"}}),
    "element-match": find("orders", {"lines": {"$elemMatch": {"sku": 7, "n": {"$gt": 2}}}}),
    "second-index-field": find("orders", {"state": {"$ne": "void"}, "cents": {"$lt": 2000}}),
    "deep-page": find("orders", {"state": "done"}, sort=[("cents", 1), ("_id", 1)], skip=N // 10, limit=20),
    "page-by-index": find("orders", {}, sort=[("mail", 1)], skip=N // 2, limit=20),
    "top-unindexed": find("orders", {}, sort=[("address.zip", -1), ("_id", 1)], limit=10),
    "count-all": reading(lambda db: db.orders.count_documents({})),
    "count-indexed": reading(lambda db: db.orders.count_documents({"state": "done"})),
    "distinct-indexed": reading(lambda db: len(db.orders.distinct("shop"))),
    "distinct-scan": reading(lambda db: len(db.orders.distinct("address.city"))),
    "latest-each": pipeline(
        "orders", {"$sort": {"shop": -1, "at": -1}}, {"$group": {"_id": "$shop", "at": {"$first": "$at"}}}
    ),
    "group-indexed": pipeline(
        "orders",
        {"$match": {"state": {"$in": ["done", "open"]}}},
        {"$group": {"_id": "$state", "sum": {"$sum": "$cents"}}},
    ),
    "by-day": pipeline(
        "orders",
        {"$group": {"_id": {"$dateToString": {"date": "$at", "format": "%Y-%m-%d"}}, "sum": {"$sum": "$cents"}}},
    ),
    "best-sellers": pipeline(
        "orders",
        {"$unwind": "$lines"},
        {"$group": {"_id": "$lines.sku", "sum": {"$sum": {"$multiply": ["$lines.n", "$lines.cents"]}}}},
        {"$sort": {"sum": -1}},
        {"$limit": 10},
    ),
    "computed": pipeline(
        "orders",
        {"$set": {"total": {"$sum": {"$map": {"input": "$lines", "in": {"$multiply": ["$$this.n", "$$this.cents"]}}}}}},
        {"$match": {"total": {"$gt": 150000}}},
        {"$count": "n"},
    ),
    "facets": pipeline(
        "orders",
        {"$facet": {"state": [{"$sortByCount": "$state"}], "city": [{"$sortByCount": "$address.city"}, {"$limit": 5}]}},
    ),
    "join-by-id": pipeline(
        "orders",
        {"$match": {"state": "sent"}},
        {"$lookup": {"from": "customers", "localField": "customer", "foreignField": "_id", "as": "c"}},
        {"$unwind": "$c"},
        {"$group": {"_id": "$c.tier", "n": {"$sum": 1}}},
    ),
    "tree": pipeline(
        "customers",
        {"$match": {"_id": {"$gt": N // 20 - 500}}},
        {
            "$graphLookup": {
                "from": "customers",
                "startWith": "$boss",
                "connectFromField": "boss",
                "connectToField": "_id",
                "as": "up",
            }
        },
    ),
    "sample": pipeline("orders", {"$sample": {"size": 100}}),
}
