"""An embedded document store that PyMongo connects to."""

from __future__ import annotations

import os
import platform
import subprocess
import sys
import threading
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

__all__ = ["SERVER_PATH", "Error", "Store", "open"]

SERVER_PATH = str(Path(__file__).with_name("sheafd"))
"""The path of the server."""


class Error(Exception):
    """A store could not be opened. The message is the server's reason."""


class Store:
    """An open store. It stays open until `close`, or until this process and its forks have ended."""

    def __init__(self, holder: subprocess.Popen[bytes], uri: str) -> None:
        self.uri = uri
        """For any MongoDB driver."""
        self._holder = holder  # It keeps the store served until its standard input has a byte or ends.
        self._opener = os.getpid()
        self._closing = threading.Lock()
        _open_stores.add(self)

    def close(self) -> None:
        """Close the clients first. Unless another has the folder open, this waits until the server has stopped.

        In a fork of the process that opened the store, it leaves the store to that process.
        """
        if os.getpid() != self._opener:
            return
        with self._closing:
            if self in _open_stores:
                _open_stores.remove(self)
                self._holder.communicate(b"\n")

    def __enter__(self) -> Store:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


_open_stores: set[Store] = set()  # Or a program that keeps only the URI would lose its store to the garbage collector.


def open(
    folder: str | os.PathLike[str] | None = None,
    *,
    in_memory: bool = False,
    database: str = "",
    port: int | None = None,
    flags: Sequence[str] = (),
) -> Store:
    """Opens the store in a folder, and creates it if that is missing. Any number of processes may do so at once.

    `in_memory` gives a new, empty store that writes no file. `database` is the one that the URI names. With `port`, the
    server also listens there on 127.0.0.1, where any local user can connect; 0 takes a free one. `flags` are further
    ones for `sheafd`, and apply only if this call starts the server.
    """
    if in_memory == bool(folder):
        raise TypeError("open takes either a folder or in_memory=True")
    if sys.platform != "linux" or platform.machine() not in ("x86_64", "aarch64"):
        raise Error(f"sheaf_db runs on Linux, on x86_64 and aarch64, and not on {sys.platform} on {platform.machine()}")
    database_in_uri = quote(database or "", safe="")
    place = ["--dbpath", os.path.abspath(folder)] if folder else ["--inMemory"]
    command = [SERVER_PATH, "--hold", *place, *([] if port is None else ["--port", str(port)]), *flags]

    # In a session of its own, the holder does not get the terminal's Ctrl-C, and so outlasts this program's shutdown.
    pipe = subprocess.PIPE
    try:
        holder = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True)
    except OSError as error:
        raise Error(f"cannot start {SERVER_PATH}: {error.strerror}") from error
    assert holder.stdout is not None
    uri = holder.stdout.readline().decode().strip()
    if not uri.startswith("mongodb:"):
        reason = holder.communicate()[1].decode(errors="replace").strip()
        raise Error(reason or f"sheafd ended with status {holder.returncode}")
    return Store(holder, uri.replace("/?", f"/{database_in_uri}?"))
