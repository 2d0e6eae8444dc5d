"""Articles of about 6 KB, with a long text and an array of comments."""

import random
from collections.abc import Callable
from typing import Any

from kit import Json, N, Workload, changing, find, loading, pipeline, raw, reading
from pymongo.collection import Collection
from pymongo.database import Database

rng = random.Random(13)
WORDS = ["".join(rng.choices("etaoinshrdlucmfw", k=rng.randint(2, 10))) for _ in range(20000)]
COUNT = N // 10


def article(i: int) -> Json:
    return {
        "_id": i,
        "title": " ".join(rng.choices(WORDS, k=6)),
        "body": " ".join(rng.choices(WORDS, k=600)),
        "comments": [
            {"by": rng.randrange(5000), "stars": rng.randint(1, 5), "text": " ".join(rng.choices(WORDS, k=8))}
            for _ in range(rng.randint(5, 30))
        ],
        "author": rng.randrange(300),
        "tags": rng.sample(WORDS[:200], 5),
        "views": rng.randrange(10**6),
    }


ARTICLES = raw(article(i) for i in range(COUNT))
INDEXES = [[("author", 1), ("views", -1)], [("tags", 1)], [("comments.by", 1)]]


def prepare(db: Database[Any]) -> None:
    db.articles.insert_many(ARTICLES)
    for keys in INDEXES:
        db.articles.create_index(keys)


def on_copy(act: Callable[[Collection[Any]], object]) -> Workload:
    return changing(ARTICLES[: COUNT // 2], INDEXES[:2], act)


WORK: dict[str, Workload] = {
    "load": loading(ARTICLES[: COUNT // 2]),
    "load-three-indexes": loading(ARTICLES[: COUNT // 2], INDEXES),
    "build-multikey-index": on_copy(lambda c: c.create_index(INDEXES[2])),
    "set-one-field": on_copy(lambda c: c.update_many({}, {"$set": {"checked": True}}).modified_count),
    "push-comment": on_copy(
        lambda c: c.update_many({"author": {"$lt": 150}}, {"$push": {"comments": {"by": 1, "stars": 5}}}).modified_count
    ),
    "pull-comments": on_copy(lambda c: c.update_many({}, {"$pull": {"comments": {"stars": 1}}}).modified_count),
    "delete-many": on_copy(lambda c: c.delete_many({"views": {"$lt": 500000}}).deleted_count),
    "read-all": find("articles", {}),
    "read-titles": find("articles", {}, {"title": 1, "views": 1}),
    "without-body": find("articles", {"tags": {"$in": WORDS[:10]}}, {"body": 0}),
    "search-body": find("articles", {"body": {"$regex": f"{WORDS[7]} {WORDS[8][:1]}"}}, {"title": 1}),
    "commented-by": find("articles", {"comments.by": {"$lt": 100}}, {"title": 1}),
    "most-viewed": find("articles", {}, sort=[("views", -1), ("_id", 1)], limit=50),
    "sort-all": find("articles", {}, sort=[("title", 1)], allow_disk_use=True),
    "count-by-stars": reading(
        lambda db: db.articles.count_documents({"comments": {"$elemMatch": {"stars": 5, "by": {"$gt": 4900}}}})
    ),
    "per-author": pipeline(
        "articles",
        {"$group": {"_id": "$author", "views": {"$sum": "$views"}, "length": {"$avg": {"$strLenBytes": "$body"}}}},
    ),
    "per-tag": pipeline("articles", {"$unwind": "$tags"}, {"$sortByCount": "$tags"}),
    "per-commenter": pipeline(
        "articles", {"$unwind": "$comments"}, {"$group": {"_id": "$comments.by", "stars": {"$avg": "$comments.stars"}}}
    ),
    "good-comments": pipeline(
        "articles",
        {"$project": {"n": {"$size": {"$filter": {"input": "$comments", "cond": {"$gte": ["$$this.stars", 4]}}}}}},
    ),
}
