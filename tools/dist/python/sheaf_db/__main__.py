"""Serves a folder until Ctrl-C: python -m sheaf_db FOLDER [--port N] [FLAGS OF sheafd...]"""

import signal
import sys

import sheaf_db


def main(words: list[str]) -> int:
    if not words or words[0].startswith("-"):
        print(__doc__, file=sys.stderr)
        return 0 if words[:1] in (["--help"], ["-h"]) else 2
    stops = {signal.SIGINT, signal.SIGTERM}
    try:
        with sheaf_db.open(words[0], flags=words[1:]) as store:
            signal.pthread_sigmask(signal.SIG_BLOCK, stops)
            print(store.uri, flush=True)
            signal.sigwait(stops)
    except sheaf_db.Error as error:
        print(error, file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
