"""Writes a file so that no reader, and no crash, sees half of it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO

from streams.errors import KraulError


@contextmanager
def replacing(path: Path, mode: int = 0o600) -> Iterator[BinaryIO]:
    """A file that takes the place of the old one only once it is whole and on disk.

    It is private by default, since most hold a secret: a token, a password, the key of a feed.
    """
    if path.exists() and not path.is_file():
        # A pipe or a device, such as /dev/stdout, must stay what it is.
        with path.open("wb") as file:
            yield file
        return
    target = path.resolve()
    unfinished = target.with_name(f".{target.name}.{os.getpid()}")
    try:
        with open(unfinished, "wb", opener=partial(os.open, mode=mode)) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        unfinished.replace(target)
    except OSError as error:
        raise KraulError("storage.cannot_write", path=path, cause=error.strerror) from None
    finally:
        with suppress(OSError):
            unfinished.unlink()
