"""Starts `kraul` in a process of its own, without paying for its imports each time.

The tests start it over a thousand times. So each process is forked from a server that has imported Kraul
and done nothing else.
"""

import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path

from streams.cli.main import main

_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(["pytest", "tests.support.preloaded"])
_ONE_AT_A_TIME = threading.Lock()
"""Starting a process also polls all others, and only one thread may read an exit status."""


def launch(arguments, folder, env, log=None):
    """Without a log, the output goes to the pipes `stdout` and `stderr`."""
    arguments = list(map(str, arguments))
    # Python and some libraries read their variables only as they start.
    has_other_variables = any(
        value != os.environ.get(name) for name, value in env.items() if not _is_read_late(name)
    )
    has_its_own_package = Path(folder, "streams").exists()
    if has_other_variables or has_its_own_package:
        command, output = [sys.executable, "-m", "streams", *arguments], log or subprocess.PIPE
        return subprocess.Popen(command, cwd=folder, env=env, stdout=output, stderr=output, encoding="utf-8")
    return _Forked(arguments, folder, env, log)


def _is_read_late(variable):
    return variable.startswith(("KRAUL_", "PYTEST_"))


class _Forked:
    """What the tests use of `subprocess.Popen`."""

    def __init__(self, arguments, folder, env, log):
        pipes = [(None, os.dup(log.fileno())) if log else os.pipe() for _ in range(2)]
        self.stdout, self.stderr = (None if log else open(end, encoding="utf-8") for end, _ in pipes)  # noqa: PTH123, SIM115
        with Connection(pipes[0][1]) as stdout, Connection(pipes[1][1]) as stderr, _ONE_AT_A_TIME:
            self._process = _CONTEXT.Process(target=_run, args=(arguments, folder, env, stdout, stderr))
            self._process.start()
        self.pid, self.returncode = self._process.pid, None

    def poll(self):
        with _ONE_AT_A_TIME:
            self.returncode = self._process.exitcode
        return self.returncode

    def wait(self, timeout=float("inf")):
        deadline = time.monotonic() + timeout
        while self.poll() is None:
            if time.monotonic() > deadline:
                raise subprocess.TimeoutExpired("kraul", timeout)
            time.sleep(0.005)
        return self.returncode

    def communicate(self, timeout=float("inf")):
        threads = ThreadPoolExecutor(2)
        outputs = [threads.submit(_read_to_the_end, pipe) for pipe in (self.stdout, self.stderr)]
        threads.shutdown(wait=False)
        self.wait(timeout)
        return tuple(output.result() for output in outputs)

    def send_signal(self, number):
        if self.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)


def _read_to_the_end(pipe):
    if pipe.closed:
        return ""
    with pipe:
        return pipe.read()


def _run(arguments, folder, env, stdout, stderr):
    for descriptor, output in enumerate((stdout, stderr), 1):
        with output:
            os.dup2(output.fileno(), descriptor)
    # The inherited object remembers whether its former file could seek.
    sys.stdout = open(1, "w", encoding="utf-8", closefd=False)  # noqa: SIM115
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(env)
    main(arguments, prog_name="kraul")
