"""Shows that a long step is alive. It only ever appends, so it reads the same in a terminal, a
notebook and a log."""

import contextlib
import sys
import threading
import time
from collections.abc import Iterator

# A step that is done within one tick shows nothing.
_TICK_SECONDS = 2.0


@contextlib.contextmanager
def shown(task: str) -> Iterator[None]:
    start, is_over, has_begun = time.monotonic(), threading.Event(), threading.Event()
    stream = sys.stderr

    def say(text: str) -> None:
        # A service may have no standard error.
        with contextlib.suppress(AttributeError, OSError, ValueError):
            stream.write(text)
            stream.flush()

    def tick() -> None:
        while not is_over.wait(_TICK_SECONDS):
            say("." if has_begun.is_set() else f"specgen: {task} ")
            has_begun.set()

    ticker = threading.Thread(target=tick, daemon=True)
    ticker.start()
    try:
        yield
    finally:
        is_over.set()
        ticker.join()
        if has_begun.is_set():
            say(f" {time.monotonic() - start:.0f} s\n")
