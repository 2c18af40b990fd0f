"""Runs a program, and measures it with all its child processes. Linux only."""

import ctypes
import fcntl
import os
import re
import select
import signal
import socket
import struct
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, Self

_CLONE_NEWUSER, _CLONE_NEWNET = 0x10000000, 0x40000000
_SIOCSIFFLAGS, _IFF_UP = 0x8914, 1
_MEMORY_INTERVAL = 0.5
_PATIENCE = 3600


class BenchmarkError(Exception):
    pass


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float
    """The peak of the proportional set size, which counts once what processes share."""


class Process:
    def __init__(
        self, command: Iterable[object], folder: Path, variables: dict[str, str] | None = None
    ) -> None:
        self._command = list(map(str, command))
        self._output = tempfile.TemporaryFile()  # noqa: SIM115
        self._megabytes = self._sampled_at = 0.0
        self.started = time.time()
        self._process = subprocess.Popen(
            self._command,
            cwd=folder,
            env=_plain_environment() | (variables or {}),
            stdout=self._output,
            stderr=self._output,
        )
        self._end = os.pidfd_open(self._process.pid)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._process.kill()
        self._process.wait()
        self._output.close()
        os.close(self._end)

    def poll(self, seconds: float = 0) -> bool | None:
        """True once it has ended."""
        if time.monotonic() - self._sampled_at > _MEMORY_INTERVAL:
            self._sampled_at = time.monotonic()
            self._megabytes = max(self._megabytes, _megabytes(self._process.pid))
        return bool(select.select([self._end], [], [], seconds)[0]) or None

    def cpu_seconds(self) -> float:
        """So far, with the child processes that are running."""
        return _cpu_seconds(self._process.pid)

    def finish(self) -> Cost:
        while not self.poll(_MEMORY_INTERVAL):
            pass
        cost = self._reap()
        if self._process.returncode:
            self._output.seek(0)
            said = self._output.read()[-2000:].decode(errors="replace")
            raise BenchmarkError(f"{' '.join(self._command[:5])} … failed:\n{said}")
        return cost

    def stop(self, ending: signal.Signals = signal.SIGTERM) -> Cost:
        os.kill(self._process.pid, ending)
        return self._reap()

    def _reap(self) -> Cost:
        _, status, usage = os.wait4(self._process.pid, 0)
        self._process.returncode = os.waitstatus_to_exitcode(status)
        return Cost(time.time() - self.started, usage.ru_utime + usage.ru_stime, self._megabytes)


def run(command: Iterable[object], folder: Path, variables: dict[str, str] | None = None) -> Cost:
    with Process(command, folder, variables) as process:
        return process.finish()


def wait_until(
    condition: Callable[[], object], needed: Process | subprocess.Popen[bytes], interval: float = 0.05
) -> None:
    deadline = time.monotonic() + _PATIENCE
    while not condition():
        if needed.poll() is not None or time.monotonic() > deadline:
            raise BenchmarkError("A process ended, or took an hour, before it had done its job.")
        time.sleep(interval)


def keep_to_loopback() -> None:
    """Moves this process, and all that it starts, into a network that has nothing but loopback."""
    user, group = os.getuid(), os.getgid()
    if ctypes.CDLL(None, use_errno=True).unshare(_CLONE_NEWNET | (_CLONE_NEWUSER if user else 0)):
        cause = os.strerror(ctypes.get_errno())
        raise BenchmarkError(
            f"The peers run only in a network namespace, and none can be made here: {cause}."
        )
    if user:
        maps = {"setgroups": "deny", "uid_map": f"{user} {user} 1", "gid_map": f"{group} {group} 1"}
        for name, text in maps.items():
            Path("/proc/self", name).write_text(text)
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _IFF_UP))


def _plain_environment() -> dict[str, str]:
    """No setting of Kraul's, no proxy, and compiled modules kept as they are after any installation."""
    unwanted = re.compile(r"KRAUL_.*|.*_PROXY|PYTHONDONTWRITEBYTECODE", re.IGNORECASE)
    return {name: value for name, value in os.environ.items() if not unwanted.fullmatch(name)}


def _cpu_seconds(pid: int) -> float:
    user, system = Path("/proc", str(pid), "stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK") + sum(map(_cpu_seconds, _children(pid)))


def _megabytes(pid: int) -> float:
    with suppress(OSError):
        own = re.search(r"^Pss: +(\d+)", Path("/proc", str(pid), "smaps_rollup").read_text(), re.MULTILINE)
        return (int(own[1]) / 1024 if own else 0) + sum(map(_megabytes, _children(pid)))
    return 0


def _children(pid: int) -> list[int]:
    children: list[int] = []
    for thread in Path("/proc", str(pid), "task").iterdir():
        # The thread may have ended since.
        with suppress(OSError):
            children += map(int, (thread / "children").read_text().split())
    return children
