"""Wake-up calls from whoever adds work to the workers, over Huey on SQLite or Redis.

Workers also look for work unasked, so a bell that is out of order costs only a short wait.
"""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from huey import Huey, RedisHuey, SqliteHuey
from huey.serializer import JSONSerializer

_LONGEST_WAIT = 2.0
_POLL_SECONDS = 0.05  # for calls from other processes
_BLOCK_SECONDS = 0.25  # on Redis; a worker that is told to stop lingers this long

log = logging.getLogger(__name__)


class Bell:
    """Wakes one idle worker thread of a lane."""

    def __init__(self, lane: str, folder: Path, redis_url: str | None) -> None:
        self._huey = _huey(f"biclab_{lane}", folder, redis_url)
        self._call = self._huey.task(name="ring")(lambda: None)
        self._listening = threading.Lock()
        self._rung_here = threading.Event()
        self._out_of_order = False

    def ring_here(self) -> None:
        """Reaches only this process, but at once."""
        self._rung_here.set()

    def ring(self) -> None:
        self.ring_here()
        with self._tolerating_faults():
            if not self._huey.pending_count():
                self._call()

    def wait(self, stopping: threading.Event) -> None:
        """Returns at a ring, or after a while without one. Idle threads listen in turn."""
        with self._listening:
            deadline = time.monotonic() + _LONGEST_WAIT
            while not stopping.is_set() and time.monotonic() < deadline:
                with self._tolerating_faults():
                    if self._huey.dequeue():
                        return
                if self._rung_here.wait(_LONGEST_WAIT if self._out_of_order else _POLL_SECONDS):
                    self._rung_here.clear()
                    return

    @contextmanager
    def _tolerating_faults(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if not self._out_of_order:
                log.warning("Wake-up calls fail, so jobs may start a little late: %s", error)
            self._out_of_order = True
        else:
            self._out_of_order = False


def _huey(name: str, folder: Path, redis_url: str | None) -> Huey:
    options = {"serializer": JSONSerializer(), "results": False}
    if redis_url:
        from redis import ConnectionPool

        pool = ConnectionPool.from_url(redis_url, socket_connect_timeout=1, socket_timeout=1)
        return RedisHuey(name, connection_pool=pool, read_timeout=_BLOCK_SECONDS, **options)
    file = folder / "queue.db"
    file.touch(mode=0o600)
    huey = SqliteHuey(name, filename=str(file), timeout=30, **options)
    huey.storage.close()  # an open SQLite connection must not cross a fork
    return huey
