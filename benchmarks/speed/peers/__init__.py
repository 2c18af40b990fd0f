"""Scrapy and Crawlee, in an environment of their own."""

import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from benchmarks.speed.processes import keep_to_loopback
from streams.cli.output import note

SCRIPTS = Path(__file__).parent


def with_peers(environment: Path, row: Callable[..., None], *arguments: object) -> None:
    """Runs a row where only loopback can be reached. Its first argument is the peers' Python."""
    python = environment.absolute() / "bin" / "python"
    if not python.exists():
        note(f"Installing Scrapy and Crawlee in {environment}")
        subprocess.run([sys.executable, "-m", "venv", environment], check=True)
    subprocess.run([python, "-m", "pip", "install", "-q", "-r", SCRIPTS / "requirements.txt"], check=True)
    with ProcessPoolExecutor(1, get_context("fork")) as apart:
        apart.submit(keep_to_loopback).result()
        apart.submit(row, python, *arguments).result()
