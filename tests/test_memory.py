import platform
import subprocess
import sys

import pytest

THREADS_AFTER_A_COMMAND = """
import ctypes, threading
from streams.cli.main import main

main(["crawl", "--help"], standalone_mode=False)
together = threading.Barrier(8)
threads = [threading.Thread(target=lambda: (bytes(10_000), together.wait())) for _ in range(8)]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()
ctypes.CDLL(None).malloc_stats()
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="Arenas are glibc's")
def test_the_threads_of_a_command_share_two_arenas():
    done = subprocess.run(
        [sys.executable, "-c", THREADS_AFTER_A_COMMAND], capture_output=True, text=True, check=True
    )

    assert done.stderr.count("Arena ") == 2
