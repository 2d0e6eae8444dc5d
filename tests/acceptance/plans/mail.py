"""A mailbox, and queries for which MongoDB reads a few index entries."""

import datetime

OLD, SOON = datetime.datetime(2020, 1, 1), datetime.datetime(2090, 1, 1)


def prepare(db, size):
    db.mail.insert_many(
        {
            "_id": i,
            "seq": i,
            "box": i % 10,
            "thread": i // 5,
            "labels": ["inbox"] + ["star"] * (i % 700 == 7 and i < 7000),
            "due": SOON if i < 30 else OLD,
            "parts": [{"k": "size", "v": i}, {"k": "rank", "v": i % 5}],
            "pad": "x" * 200,
        }
        for i in range(size)
    )
    for keys in (["seq"], ["thread"], ["labels"], ["due"], ["box", "seq"], ["parts.k", "parts.v"]):
        db.mail.create_index([(key, 1) for key in keys])
    db.spans.insert_many({"_id": i, "lo": i * 90, "hi": i * 90 + 3} for i in range(20))
    for name, stage in {
        "doubled": {"$set": {"twice": {"$multiply": ["$seq", 2]}}},
        "renamed": {"$project": {"number": "$seq", "box": 1}},
        "threads": {"$group": {"_id": "$thread", "n": {"$sum": 1}}},
        "united": {"$unionWith": "spans"},
    }.items():
        db.command("create", name, viewOn="mail", pipeline=[stage])


def find(where, on="mail", **more):
    return {"find": on, "filter": where, **more}


def pipeline(*stages, on="mail"):
    return {"aggregate": on, "pipeline": list(stages), "cursor": {}}


def join(test, *stages):
    inner = [{"$match": {"$expr": test}}, *stages, {"$project": {"_id": 1}}, {"$sort": {"_id": 1}}]
    return pipeline(
        {"$lookup": {"from": "mail", "let": {"lo": "$lo", "hi": "$hi"}, "pipeline": inner, "as": "m"}}, on="spans"
    )


LOOK = {"$lookup": {"from": "spans", "localField": "box", "foreignField": "_id", "as": "span"}}
MARK = {"$set": {"mark": 1}}
SHAPES = {
    "$all with the common value first": find({"labels": {"$all": ["inbox", "star"]}}),
    "two $elemMatch, the wide one first": find(
        {"$and": [{"parts": {"$elemMatch": {"k": "rank", "v": 0}}}, {"parts": {"$elemMatch": {"k": "size", "v": 5}}}]}
    ),
    "$expr against $$NOW": find({"$expr": {"$gt": ["$due", {"$add": ["$$NOW", 1000]}]}}),
    "$expr against a command's variable": find({"$expr": {"$eq": ["$seq", "$$n"]}}, let={"n": 5}),
    "$expr against a computed constant": find({"$expr": {"$eq": ["$_id", {"$toInt": "5"}]}}),
    "$expr with $or": find({"$expr": {"$or": [{"$eq": ["$seq", 5]}, {"$eq": ["$seq", 6]}]}}),
    "distinct on an index": {"distinct": "mail", "key": "box"},
    "distinct with a filter on its key": {"distinct": "mail", "key": "box", "query": {"box": {"$gt": 2}}},
    "$group on an indexed key alone": pipeline({"$group": {"_id": "$box"}}),
    "the first of each group": pipeline(
        {"$sort": {"box": 1, "seq": 1}}, {"$group": {"_id": "$box", "seq": {"$first": "$seq"}}}
    ),
    "$sample": pipeline({"$sample": {"size": 10}}),
    "$match on a stored and a computed field": pipeline(MARK, {"$match": {"seq": 5, "mark": 1}}),
    "a second $match": pipeline(MARK, {"$match": {"mark": 1}}, {"$match": {"seq": 5}}),
    "$match by $expr after $set": pipeline(MARK, {"$match": {"$expr": {"$eq": ["$seq", 5]}}}),
    "$match on both sides of $unwind": pipeline({"$unwind": "$parts"}, {"$match": {"seq": 5, "parts.k": "size"}}),
    "$match on both sides of $lookup": pipeline(LOOK, {"$match": {"seq": 5, "span": {"$ne": []}}}),
    "$sort and $limit after $lookup": pipeline(LOOK, {"$sort": {"seq": 1}}, {"$skip": 10}, {"$limit": 10}),
    "a view with a computed field": find({"seq": 5, "twice": 10}, "doubled"),
    "a view with a renamed field": find({"number": 5}, "renamed"),
    "a view that groups": find({"_id": 5}, "threads"),
    "a view that unites": find({"_id": 5}, "united"),
    "a join by a range": join({"$and": [{"$gte": ["$seq", "$$lo"]}, {"$lt": ["$seq", "$$hi"]}]}),
    "a join with the latest before": join({"$lte": ["$seq", "$$lo"]}, {"$sort": {"seq": -1}}, {"$limit": 1}),
    "a join by $or": join({"$or": [{"$eq": ["$seq", "$$lo"]}, {"$eq": ["$_id", "$$hi"]}]}),
}
