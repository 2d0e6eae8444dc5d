"""Random texts and shapes for `differential`, with the searches on them.

Both servers get the `required` indexes. Coordinates are random fractions, so that nothing lies exactly on an edge,
where MongoDB's answer depends on its rounding, and no two locations are equally far from a point.
"""

import math
import random

from random_ops import COLLECTION

WORDS = {
    "english": "the and is it's run runs running Runner ran baked Baking cafe Café CAFÉ naïve dog's "
    "dogs tea TEA steam x2 item_4",
    "french": "le les l'été Été étés cheval chevaux mangeaient manger Œuvre ça où jardins",
    "german": "die der Haus Häuser häusern Straße strasse spielten SPIELEN Kinder",
    "spanish": "los las gato Gatos corren corrió niño niños año canción",
    "russian": "и не книга Книги книгах ёлка елки Ёж зелёный бежал",
    "turkish": "ve bir IŞIK ışık İstanbul istanbul kitap Kitapları",
    "hungarian": "és egy kőpad főtt bűn házak Házban",
    "none": "优惠券 新年 ΟΔΟΣ οδός ǅ ﬁn e\u0301te\u0301 \ufeffmark ١٢٣",
}
SEPARATORS = [" "] * 8 + [", ", ". ", "-", "\n", "\t", "'", "/", "\u00a0", "\u2019", "。", "_", "^"]
CENTRES = [(13.4, 52.5), (180, -17), (-179, 66), (40, 90), (-100, -89), (0, 0), (-70, -35)]


class TextRound(random.Random):
    def __init__(self, seed):
        super().__init__(seed)
        self.languages = ["english", *self.sample(sorted(WORDS), 2)]
        self.documents = [self.document(number) for number in range(24)]
        self.has_prefix = self.random() < 0.25
        fields = self.choice([["$**"], ["a"], ["a", "b"], ["a", "l", "p.a"], ["p.a", "p.l", "b"]])
        index = {
            "name": "words",
            "key": {
                **({"n": 1} if self.has_prefix else {}),
                **dict.fromkeys(fields, "text"),
                **self.choice([{}, {"m": -1}]),
            },
            "weights": {path: self.randint(1, 9) for path in self.sample([*fields, "b", "p.a"], self.randint(0, 2))},
            "default_language": self.choice(self.languages),
        }
        self.required, self.indexes = [index, {"name": "m", "key": {"m": 1}}], []

    def word(self):
        return self.choice(WORDS[self.choice(self.languages)].split())

    def passage(self):
        return "".join(self.word() + self.choice(SEPARATORS) for _ in range(self.choice([0, 0, 1, 3, 9]))) + self.word()

    def fields(self):
        language = {"language": self.choice(self.languages)} if self.random() < 0.3 else {}
        return {**language, "a": self.passage(), "l": [self.passage(), 7, [self.passage()]][: self.randint(0, 3)]}

    def document(self, number):
        parts = self.choice([self.fields(), [self.fields(), self.fields()], self.passage()])
        return {
            "_id": number,
            "n": number % 2,
            "m": number % 5,
            **self.fields(),
            "b": self.choice([None, self.passage()]),
            "p": parts,
        }

    def piece(self):
        excerpt = self.choice(self.documents)["a"][self.randint(0, 3) :][: self.randint(2, 14)]
        return self.choice(
            [self.word()] * 6 + [self.passage(), "-" + self.word(), f'"{excerpt}"', f'-"{excerpt}"', '"', "-"]
        )

    def search(self):
        text = {"$search": " ".join(self.piece() for _ in range(self.randint(1, 4)))}
        for option, values in [
            ("$language", self.languages),
            ("$caseSensitive", [True]),
            ("$diacriticSensitive", [True]),
        ]:
            if self.random() < 0.25:
                text[option] = self.choice(values)
        search = {"$text": text, **({"n": self.randint(0, 1)} if self.has_prefix else {})}
        return self.choice([search] * 4 + [{**search, "m": {"$gt": 1}}, {"$or": [search, {"m": 2}]}])

    def text(self):
        score = {"s": {"$meta": "textScore"}}
        query = self.search()
        if "$or" in query:  # Whether MongoDB scores a document that both branches find depends on its plan.
            return [{"run": {"find": COLLECTION, "filter": query, "projection": {"_id": 1}, "sort": {"_id": 1}}}]
        find = {"find": COLLECTION, "filter": query, "projection": {"_id": 1, **score}, "sort": {"_id": 1}}
        ranked = [{"$match": query}, {"$sort": score}, {"$limit": 3}, {"$project": {"_id": 0, **score}}]
        return [{"run": self.choice([find, find, {"aggregate": COLLECTION, "pipeline": ranked, "cursor": {}}])}]


class GeoRound(random.Random):
    def __init__(self, seed):
        super().__init__(seed)
        self.centre, self.scale = self.choice(CENTRES), self.choice([1e-5, 1e-3, 0.05, 0.4])
        self.is_flat = self.random() < 0.25
        # MongoDB's 2d index misses what lies across a pole or the date line.
        self.measures_on_sphere = not self.is_flat or (self.centre == (0, 0) and self.scale < 0.1)
        self.has_shapes = self.random() < 0.7
        self.path = self.choice(["g", "g", "stops.g"])
        self.documents = []
        self.documents = [{"_id": number, "n": number % 3, **self.located()} for number in range(60)]
        key = {self.path: "2d" if self.is_flat else "2dsphere"}
        self.has_prefix = not self.is_flat and self.random() < 0.3
        index = {"name": "places", "key": {"n": 1, **key} if self.has_prefix else self.choice([key, {**key, "n": -1}])}
        self.required, self.indexes = ([index], []) if self.random() < 0.6 else ([], [index])

    def moved(self, start, bearing, angle):
        longitude, latitude = map(math.radians, start)
        east = [-math.sin(longitude), math.cos(longitude), 0]
        north = [
            -math.sin(latitude) * math.cos(longitude),
            -math.sin(latitude) * math.sin(longitude),
            math.cos(latitude),
        ]
        up = [math.cos(latitude) * math.cos(longitude), math.cos(latitude) * math.sin(longitude), math.sin(latitude)]
        x, y, z = (
            u * math.cos(angle) + (e * math.cos(bearing) + n * math.sin(bearing)) * math.sin(angle)
            for e, n, u in zip(east, north, up)
        )
        return [math.degrees(math.atan2(y, x)), math.degrees(math.atan2(z, math.hypot(x, y)))]

    def position(self):
        return self.moved(self.centre, self.uniform(0, math.tau), self.scale * self.uniform(0, 2))

    def ring(self, centre, radius):
        count = self.choice([4, 5, 9, 40])
        ring = [
            self.moved(centre, math.tau * (at + self.uniform(0, 0.4)) / count, radius * self.uniform(0.6, 1))
            for at in range(count)
        ]
        if self.documents and self.random() < 0.03:  # Only a query may have a ring that crosses itself.
            self.shuffle(ring)
        return (ring + ring[:1])[:: self.choice([1, -1])]

    def rings(self, size):
        centre, radius = self.position(), self.scale * size * self.uniform(0.3, 1)
        return [self.ring(centre, radius), self.ring(centre, radius * 0.3)][: self.randint(1, 2)]

    def geometry(self, size, kinds=("Point", "LineString", "Polygon", "Polygon")):
        def one():
            start = self.position()
            line = [self.moved(start, self.uniform(0, math.tau), self.scale * size) for _ in range(self.randint(2, 4))]
            return {"Point": start, "LineString": line, "Polygon": self.rings(size)}[kind]

        kind, form = self.choice(kinds), self.random()
        if form < 0.2:
            return {"type": "Multi" + kind, "coordinates": [one(), one()]}
        single = {"type": kind, "coordinates": one()}
        return (
            {"type": "GeometryCollection", "geometries": [single, {"type": kind, "coordinates": one()}]}
            if form < 0.3
            else single
        )

    def location(self):
        if self.is_flat:
            return self.choice(
                [self.position()] * 5 + [[self.position(), self.position()], dict(zip("xy", self.position()))]
            )
        if self.has_shapes and self.random() < 0.6:
            return self.geometry(self.choice([0.05, 0.5, 1.5]))
        return self.choice([self.position(), {"type": "Point", "coordinates": self.position()}])

    def located(self):
        if self.random() < 0.05:
            return {}
        return (
            {"g": self.location()}
            if self.path == "g"
            else {"stops": [{"g": self.location()} for _ in range(self.randint(1, 2))]}
        )

    def region(self):
        degrees = math.degrees(self.scale)
        strict = {"type": "name", "properties": {"name": "urn:x-mongodb:crs:strictwinding:EPSG:4326"}}
        within = [
            {"$geometry": self.geometry(3, ["Polygon"])},
            {"$geometry": self.geometry(3, ["Polygon"])},
            {"$box": [self.position(), self.position()]},
            {"$center": [self.position(), degrees * self.uniform(0, 3)]},
            {"$polygon": [self.position() for _ in range(5)]},
        ]
        if self.measures_on_sphere or not self.required:
            within.append({"$centerSphere": [self.position(), self.scale * self.uniform(0, 3)]})
        if not self.has_shapes:
            within.append({"$geometry": {"type": "Polygon", "coordinates": self.rings(2)[:1], "crs": strict}})
        return self.choice(
            [{"$geoWithin": self.choice(within)}] * 2 + [{"$geoIntersects": {"$geometry": self.geometry(1)}}]
        )

    def nearest(self, others):
        near = self.choice(
            [self.position(), self.position() if self.is_flat else {"type": "Point", "coordinates": self.position()}]
        )
        is_spherical = not self.is_flat or (self.measures_on_sphere and self.random() < 0.5)
        unit = self.scale * (6378100 if isinstance(near, dict) else 1 if is_spherical else 57)
        limits = {
            name: unit * self.uniform(low, low + 1)
            for name, low in [("minDistance", 0), ("maxDistance", 1)]
            if self.random() < 0.4
        }
        stage = {"near": near, "spherical": is_spherical, "distanceField": "d", "query": others, **limits}
        # The distance to an edge differs in its last bits, and is 0 for all the polygons around the point.
        distance = {"$round": [{"$divide": ["$d", unit]}, 5]} if self.has_shapes else "$d"
        return [{"$geoNear": stage}, {"$limit": self.choice([3, 100])}, {"$project": {"_id": 0, "d": distance}}]

    def geo(self):
        others = {"n": self.choice([1, {"$gte": 1}])} if self.has_prefix or self.random() < 0.2 else {}
        if self.required and self.random() < 0.4:
            return [{"run": {"aggregate": COLLECTION, "pipeline": self.nearest(others), "cursor": {}}}]
        query = {self.path: self.region(), **others}
        find = {"find": COLLECTION, "filter": query, "projection": {"_id": 1}, "sort": {"_id": 1}}
        return [{"run": self.choice([find, find, {"count": COLLECTION, "query": query}])}]
