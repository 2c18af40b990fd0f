"""How bodies are stored in events."""

import io
from typing import IO

import zstandard

MAX_PAGE_BYTES = 10 * 1024 * 1024

# The fastest level: every page passes through here.
_LEVEL = 1


class Packer:
    """Compresses a body while it arrives, so that a large one is never in memory whole."""

    def __init__(self) -> None:
        self._compressor = zstandard.ZstdCompressor(level=_LEVEL).compressobj()
        self._parts: list[bytes] = []

    def add(self, chunk: bytes) -> None:
        self._parts.append(self._compressor.compress(chunk))

    def finish(self) -> bytes:
        return b"".join([*self._parts, self._compressor.flush()])


def pack(body: bytes) -> bytes:
    return zstandard.compress(body, _LEVEL)


def unpacked(body: bytes) -> IO[bytes]:
    return zstandard.ZstdDecompressor().stream_reader(io.BytesIO(body))
