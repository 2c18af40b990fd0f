"""One process of the extraction pool.

It is forked, which takes milliseconds where importing the extractor again would take half a second. That is
safe beside other threads because it runs only pure code: it takes no lock, and uses no file of its parent's.
So that code has `cached_property` from propcache: on Python 3.11, the one in functools takes a lock.
"""

import fcntl
import gc
import os
import signal
import socket
import traceback
from contextlib import suppress
from multiprocessing.connection import Connection
from threading import Lock
from typing import NamedTuple, NoReturn

import msgspec

from streams.agents.extractor.page_result import FailedPage, PageResult, extract_here
from streams.errors import KraulError
from streams.events import PageFetched
from streams.extract import load_extruct

_SOCKET_BYTES = 1024 * 1024

_decode_request = msgspec.msgpack.Decoder(tuple[PageFetched, bool]).decode
_decode_answer = msgspec.msgpack.Decoder(PageResult | FailedPage).decode


class _Process(NamedTuple):
    pid: int
    pipe: Connection
    lifeline: int


class ExtractionProcess:
    """For one thread at a time, though any thread may kill it."""

    def __init__(self, cpu_seconds: float) -> None:
        self._cpu_seconds = cpu_seconds
        self._process: _Process | None = None
        self._is_killed = False
        self._lock = Lock()

    def extract(self, page: PageFetched, links: bool) -> PageResult | FailedPage:
        # The first death may have had another cause than this page, such as a lack of memory.
        for _ in range(2):
            pipe = self._pipe()
            with suppress(EOFError, OSError):
                pipe.send_bytes(msgspec.msgpack.encode((page, links)))
                answer: PageResult | FailedPage = _decode_answer(pipe.recv_bytes())
                return answer
            status = self.wait()
            if status == -signal.SIGPROF:
                return FailedPage(f"Extraction took more than {self._cpu_seconds:g} s of CPU time.")
        if self._is_killed:
            raise KraulError("extraction.stopped")
        cause = signal.strsignal(-status) if status < 0 else f"exit status {status}"
        return FailedPage(f"The page ended its extraction process ({cause}).")

    def kill(self) -> None:
        with self._lock:
            self._is_killed = True
            if self._process:
                os.kill(self._process.pid, signal.SIGKILL)

    def wait(self) -> int:
        """Waits for a process that is ending, and gives its exit status."""
        with self._lock:
            process, self._process = self._process, None
        if process is None:
            return 0
        process.pipe.close()
        _, status = os.waitpid(process.pid, 0)
        os.close(process.lifeline)
        return os.waitstatus_to_exitcode(status)

    def _pipe(self) -> Connection:
        with self._lock:
            if self._is_killed:
                raise KraulError("extraction.stopped")
            try:
                self._process = self._process or _fork(self._cpu_seconds)
            except OSError as error:
                raise KraulError("extraction.cannot_start", cause=error) from error
            return self._process.pipe


_FORKING = Lock()
"""From Python 3.12 on, filelock makes `os.fork` raise while another thread is forking."""


def _fork(cpu_seconds: float) -> _Process:
    # Imported here, so that all children share one import.
    load_extruct()
    ours, theirs = socket.socketpair()
    lifeline, their_lifeline = socket.socketpair()
    with ours, theirs, lifeline, their_lifeline, _FORKING:
        ours.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _SOCKET_BYTES)
        if (pid := os.fork()) == 0:
            _run_child(theirs.fileno(), their_lifeline.fileno(), cpu_seconds)
        return _Process(pid, Connection(ours.detach()), lifeline.detach())


def _run_child(pipe: int, lifeline: int, cpu_seconds: float) -> NoReturn:
    try:
        # The parent's objects are never collected here, and a page's objects all die together.
        gc.disable()
        gc.freeze()
        _detach_from_parent(pipe, lifeline)
        with suppress(EOFError, ConnectionError):
            _serve(Connection(pipe), cpu_seconds)
    except BaseException:  # noqa: BLE001
        os.write(2, traceback.format_exc().encode())
    finally:
        os._exit(1)


def _serve(pipe: Connection, cpu_seconds: float) -> NoReturn:
    while True:
        page, links = _decode_request(pipe.recv_bytes())
        signal.setitimer(signal.ITIMER_PROF, cpu_seconds)
        [(_, answer)] = extract_here([page], links=links)
        pipe.send_bytes(msgspec.msgpack.encode(answer))
        gc.collect(0)


def _detach_from_parent(pipe: int, lifeline: int) -> None:
    signal.set_wakeup_fd(-1)
    # Terminals and service managers signal all processes at once. That is for the parent to act on.
    for ignored in (signal.SIGINT, signal.SIGTERM):
        signal.signal(ignored, signal.SIG_IGN)
    for fatal in (signal.SIGPROF, signal.SIGIO):
        signal.signal(fatal, signal.SIG_DFL)
    # Only the parent holds the lifeline's other end. When that closes, SIGIO ends even a loop in C code.
    fcntl.fcntl(lifeline, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)
    # A copy of a descriptor would keep a connection open, or a lock held.
    for descriptor in {int(name) for name in os.listdir("/dev/fd")} - {0, 1, 2, pipe, lifeline}:  # noqa: PTH208
        with suppress(OSError):
            os.close(descriptor)
