"""Texts, points on the map and a time series, with the indexes and the queries that are particular to each."""

import datetime
import itertools
import math
import random
import statistics
from collections.abc import Iterator
from typing import Any

from kit import Json, N, Workload, raw, reading
from pymongo.database import Database

rng = random.Random(18)
SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
WORDS = list(
    dict.fromkeys(
        "".join(rng.choices(SYLLABLES, k=3)) + rng.choice(["", "s", "ing", "ed", "ation"]) for _ in range(30000)
    )
)
RANKS = list(itertools.accumulate(1 / (rank + 10) for rank in range(len(WORDS))))  # Word frequencies follow Zipf's law.
TOWNS = [(rng.uniform(-120, 140), rng.uniform(-40, 60)) for _ in range(50)]
START = datetime.datetime(2026, 3, 1)
SENSORS = 100


def words(count: int) -> str:
    return " ".join(rng.choices(WORDS, cum_weights=RANKS, k=count))


def point() -> Json:
    longitude, latitude = rng.choice(TOWNS)
    return {"type": "Point", "coordinates": [rng.gauss(longitude, 0.3), rng.gauss(latitude, 0.2)]}


def area(town: tuple[float, float], radius: float) -> Json:
    angles = [math.tau * at / 12 for at in range(12)]
    ring = [
        [town[0] + radius * rng.uniform(0.7, 1) * math.cos(angle), town[1] + radius * math.sin(angle)]
        for angle in angles
    ]
    return {"type": "Polygon", "coordinates": [ring + ring[:1]]}


def measurement(i: int) -> Json:
    return {
        "at": START + datetime.timedelta(minutes=i // SENSORS),
        "sensor": {"id": i % SENSORS, "site": f"site {i % 10}"},
        "celsius": round(15 + 8 * math.sin(i / SENSORS / 229) + rng.gauss(0, 0.3), 1),
        "humidity": rng.randrange(40, 60),
    }


POSTS = raw({"_id": i, "title": words(5), "body": words(40)} for i in range(N // 4))
PLACES = raw({"_id": i, "at": point(), "flat": point()["coordinates"], "kind": i % 20} for i in range(5 * N))
MEASUREMENTS = raw(measurement(i) for i in range(5 * N))
CENTRES = [point() for _ in range(200)]
AREAS = [area(town, 0.1) for town in TOWNS[:20]]
TEXT_KEY = [("title", "text"), ("body", "text")]


def create_series(db: Database[Any], name: str) -> None:
    db.create_collection(name, timeseries={"timeField": "at", "metaField": "sensor", "granularity": "minutes"})


def prepare(db: Database[Any]) -> None:
    db.posts.insert_many(POSTS)
    db.posts.create_index(TEXT_KEY)
    db.places.insert_many(PLACES)
    db.places.create_index([("at", "2dsphere")])
    create_series(db, "series")
    db.series.insert_many(MEASUREMENTS)


def building(documents: list[Any], key: list[tuple[str, str]]) -> Workload:
    def run(db: Database[Any]) -> Iterator[object]:
        db.work.drop()
        db.work.insert_many(documents)
        yield None
        yield db.work.create_index(key)

    return run


def load_series(db: Database[Any]) -> Iterator[object]:
    db.work.drop()
    create_series(db, "work")
    yield None
    yield db.work.insert_many(MEASUREMENTS[:N]).acknowledged


def ranked(searched: list[str]) -> Workload:
    score = {"score": {"$meta": "textScore"}}
    return reading(
        lambda db: tuple(
            post["score"]
            for word in searched
            for post in db.posts.find({"$text": {"$search": word}}, score, sort=list(score.items()), limit=10)
        )
    )


def nearest(db: Database[Any]) -> object:
    return tuple(
        place["_id"]
        for centre in CENTRES
        for place in db.places.find({"at": {"$near": {"$geometry": centre}}}, limit=10)
    )


def within(db: Database[Any]) -> object:
    return sum(
        len(batch)
        for shape in AREAS
        for batch in db.places.find_raw_batches({"at": {"$geoWithin": {"$geometry": shape}}})
    )


def hourly_means(db: Database[Any]) -> object:
    day = {"$gte": START, "$lt": START + datetime.timedelta(days=1)}
    hourly = {"$group": {"_id": {"$dateTrunc": {"date": "$at", "unit": "hour"}}, "mean": {"$avg": "$celsius"}}}
    hours = [
        hour
        for sensor in range(0, SENSORS, 2)
        for hour in db.series.aggregate([{"$match": {"sensor.id": sensor, "at": day}}, hourly])
    ]
    return len(hours), round(statistics.fmean(hour["mean"] for hour in hours), 6)


WORK: dict[str, Workload] = {
    "build-text": building(POSTS[: N // 10], TEXT_KEY),
    "build-2dsphere": building(PLACES[:N], [("at", "2dsphere")]),
    "build-2d": building(PLACES[:N], [("flat", "2d")]),
    "rare-word": ranked(WORDS[5000:5200]),
    "common-word": ranked(WORDS[:10]),
    "nearest-10": reading(nearest),
    "within-polygon": reading(within),
    "load-series": load_series,
    "hourly-means": reading(hourly_means),
}
