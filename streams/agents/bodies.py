"""How bodies are stored in events."""

import io
from typing import IO

import zstandard

MAX_PAGE_BYTES = 10 * 1024 * 1024

# The fastest level: every page passes through here.
_LEVEL = 1
_GATHERED_BYTES = 2 * 1024 * 1024


class Packer:
    """A usual page is packed in one go, which is quicker. A large body is never in memory whole."""

    def __init__(self) -> None:
        self._gathered: list[bytes] = []
        self._size = 0
        self._stream: zstandard.ZstdCompressionObj | None = None
        self._parts: list[bytes] = []

    def add(self, chunk: bytes) -> None:
        self._gathered.append(chunk)
        self._size += len(chunk)
        if self._size > _GATHERED_BYTES:
            self._stream = self._stream or zstandard.ZstdCompressor(level=_LEVEL).compressobj()
            self._parts += filter(None, map(self._stream.compress, self._gathered))
            self._gathered.clear()

    @property
    def packed_size(self) -> int:
        return sum(map(len, self._parts))

    def whole(self) -> bytes | None:
        """The body as it came, unless it is large."""
        if self._stream is None:
            self._gathered = [b"".join(self._gathered)]
            return self._gathered[0]
        return None

    def finish(self) -> bytes:
        if self._stream is None:
            return pack(b"".join(self._gathered))
        return b"".join([*self._parts, self._stream.flush()])


def pack(body: bytes) -> bytes:
    return zstandard.compress(body, _LEVEL)


def unpacked(body: bytes) -> IO[bytes]:
    return zstandard.ZstdDecompressor().stream_reader(io.BytesIO(body))


NO_BODY = pack(b"")
