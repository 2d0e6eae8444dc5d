"""A shop, and further queries that read a few index entries: `plans/run --shapes plans/shop.py`."""

import datetime

START = datetime.datetime(2024, 1, 1)


def order(i):
    return {
        "_id": f"o{i:07}",
        "customer": i // 4,
        "shop": f"s{i % 8}",
        "at": START + datetime.timedelta(minutes=i),
        "address": {"zip": i // 3, "country": "abc"[i % 3]},
        "tags": ["all", f"t{i % 5}"] + ["gift"] * (i in (3, 33, 333)),
        "lines": [{"sku": i, "qty": 1}, {"sku": -1, "qty": 2}],
        "extra": {"n": i} | ({"box": {}, "list": []} if i in (5, 55) else {}),
        "total": i % 97 + 0.5,
    }


def prepare(db, size):
    db.orders.insert_many(order(i) for i in range(size))
    for keys in ("customer", "shop at", "at", "address.zip", "address.country", "tags", "lines.sku", "shop extra.$**"):
        db.orders.create_index([(key, 1) for key in keys.split()])
    db.orders.create_index("extra.$**")
    db.people.insert_many(
        {"_id": i, "from": START + datetime.timedelta(hours=i), "zips": [i, i + 50]} for i in range(15)
    )
    views = {
        "flat": ("orders", {"$project": {"who": "$customer", "zip": "$address.zip", "shop": 1, "at": 1}}),
        "flatter": ("flat", {"$set": {"buyer": "$who"}}),
        "addresses": ("orders", {"$replaceWith": "$address"}),
        "buyers": ("orders", {"$group": {"_id": {"c": "$customer", "s": "$shop"}, "sum": {"$sum": "$total"}}}),
        "totals": ("orders", {"$group": {"_id": "$customer", "sum": {"$sum": "$total"}}}),
    }
    for name, (source, stage) in views.items():
        db.command("create", name, viewOn=source, pipeline=[stage])


def find(where, on="orders", **more):
    return {"find": on, "filter": where, **more}


def pipeline(*stages, on="orders", **more):
    return {"aggregate": on, "pipeline": list(stages), "cursor": {}, **more}


def join(*stages, source="orders", **fields):
    inner = [*stages, {"$project": {"_id": 1}}, {"$sort": {"_id": 1}}]
    let = {"id": "$_id", "from": "$from", "zips": "$zips"}
    return pipeline({"$lookup": {"from": source, "let": let, "pipeline": inner, "as": "m", **fields}}, on="people")


def where(test):
    return {"$match": {"$expr": test}}


PERSON = {"$lookup": {"from": "people", "localField": "customer", "foreignField": "_id", "as": "person"}}
RANK = {"$setWindowFields": {"partitionBy": "$customer", "sortBy": {"at": 1}, "output": {"n": {"$rank": {}}}}}
SOON = {"$dateAdd": {"startDate": "$$from", "unit": "minute", "amount": 3}}
SHAPES = {
    "$all of three": find({"tags": {"$all": ["all", "t3", "gift"]}}),
    "$all of $elemMatch": find({"lines": {"$all": [{"$elemMatch": {"sku": -1}}, {"$elemMatch": {"sku": 9}}]}}),
    "$exists under a wildcard": find({"extra.box": {"$exists": True}}),
    "an empty array under a wildcard": find({"extra.list": []}),
    "an empty document under a wildcard": find({"shop": "s5", "extra.box": {}}),
    "$or under a wildcard": find({"$or": [{"extra.n": 5}, {"extra.list": {"$exists": True}}]}),
    "a range under a wildcard": find({"extra.n": {"$gt": 5000, "$lt": 5005}}),
    "a dotted rename": find({"zip": 7}, "flat"),
    "a view of a view": find({"buyer": {"$in": [7, 8]}}, "flatter"),
    "a sort of a view of a view": find({}, "flatter", sort={"at": -1}, limit=3),
    "a view with a new root": find({"zip": 7}, "addresses"),
    "a part of a group's key": find({"_id.c": 7}, "buyers"),
    "a count of a view": {"count": "flatter", "query": {"buyer": 7}},
    "a count of a whole view": {"count": "flatter"},
    "distinct of a view": {"distinct": "flatter", "key": "shop"},
    "distinct of a dotted path": {"distinct": "orders", "key": "address.country"},
    "distinct of an array": {"distinct": "orders", "key": "tags"},
    "the last of each group": pipeline(
        {"$sort": {"shop": 1, "at": 1}}, {"$group": {"_id": "$shop", "o": {"$last": "$_id"}}}, {"$sort": {"_id": 1}}
    ),
    "the latest of some groups": pipeline(
        {"$match": {"shop": {"$in": ["s1", "s2"]}}},
        {"$sort": {"shop": -1, "at": -1}},
        {"$group": {"_id": {"s": "$shop"}, "o": {"$first": "$$ROOT"}}},
    ),
    "$bottom of each group": pipeline(
        {"$group": {"_id": "$shop", "o": {"$bottom": {"sortBy": {"shop": 1, "at": 1}, "output": "$total"}}}}
    ),
    "$sample of a view": pipeline({"$sample": {"size": 5}}, on="flatter"),
    "a window's partition": pipeline(RANK, {"$match": {"customer": 7, "n": 2}}),
    "a window and a limit": pipeline({"$match": {"customer": {"$lt": 3}}}, RANK, {"$limit": 5}),
    "$sortByCount and its key": pipeline({"$sortByCount": "$customer"}, {"$match": {"_id": 7}}),
    "a sort past $unwind": pipeline(PERSON, {"$unwind": "$person"}, {"$sort": {"at": 1}}, {"$limit": 5}),
    "a sort past $set": pipeline({"$set": {"x": {"$add": ["$total", 1]}}}, {"$sort": {"at": -1}}, {"$limit": 5}),
    "a limit past $unionWith": pipeline({"$unionWith": "orders"}, {"$limit": 20}, on="people"),
    "a filter into the inner side": pipeline(
        {"$set": {"all": "all"}},
        {"$lookup": {"from": "orders", "localField": "all", "foreignField": "tags", "as": "o"}},
        {"$unwind": "$o"},
        {"$match": {"o.customer": 7}},
        on="people",
    ),
    "a join by a computed range": join(where({"$and": [{"$gte": ["$at", "$$from"]}, {"$lt": ["$at", SOON]}]})),
    "a join by two $match": join(where({"$gte": ["$at", "$$from"]}), where({"$gt": [SOON, "$at"]})),
    "a join by $in": join(where({"$in": ["$address.zip", "$$zips"]})),
    "a join into a view": join(where({"$eq": ["$buyer", "$$id"]}), source="flatter"),
    "a join into a view that groups": join(source="totals", localField="_id", foreignField="_id"),
    "a join after $sort": join({"$sort": {"at": -1}}, where({"$lt": ["$at", "$$from"]}), {"$limit": 2}),
    "a delete by $expr": {"delete": "orders", "deletes": [{"q": {"$expr": {"$eq": ["$at", "$$NOW"]}}, "limit": 0}]},
}
