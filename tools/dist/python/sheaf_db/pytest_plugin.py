"""Fixtures that pytest finds by itself once this package is installed."""

from collections.abc import Iterator

import pytest

import sheaf_db


@pytest.fixture
def sheaf_uri() -> Iterator[str]:
    """The URI of a new, empty store in memory, with the default database `test`."""
    with sheaf_db.open(in_memory=True, database="test") as store:
        yield store.uri
