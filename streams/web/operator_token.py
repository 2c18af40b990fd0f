"""The token that opens the console: the configured one, or else one that Kraul makes and keeps."""

import hmac
import secrets
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import filelock

from streams.errors import KraulError
from streams.files import replacing
from streams.settings import Secret, Settings
from streams.texts import Text

TOKEN_FILE = "operator-token"
_OWNER_ONLY = 0o600
_LOCK_SECONDS = 10


class OperatorToken(NamedTuple):
    secret: Secret
    trouble: str | None = None
    """Why it could not be kept, so that it ends with this process."""


def operator_token(settings: Settings) -> OperatorToken:
    if settings.operator_token:
        return OperatorToken(settings.operator_token)
    path, new = settings.data / TOKEN_FILE, secrets.token_urlsafe(32)
    try:
        return OperatorToken(Secret(_read(path) or _keep(path, new)))
    except (KraulError, OSError, UnicodeError) as error:
        return OperatorToken(Secret(new), f"Cannot keep the console's token in {path}: {error}")


def reader_token(settings: Settings, operators: Secret) -> Secret:
    """The read-only token. Unless it is set, it is made from the operator's, and does not give that away."""
    key = operators.reveal().encode(errors="backslashreplace")
    if settings.reader_token and settings.reader_token.reveal() == operators.reveal():
        raise KraulError(Text("comparison.errors.same_tokens"))
    # Forms and cookies are signed with the same key, and nothing that they sign has a space.
    return settings.reader_token or Secret(hmac.digest(key, b"read-only token", "sha256").hex()[:40])


def _read(path: Path) -> str:
    # A copy of the folder may have opened the file to others. On a read-only disk that cannot be undone.
    with suppress(OSError):
        if path.is_file():
            path.chmod(_OWNER_ONLY)
    with suppress(FileNotFoundError):
        return path.read_text(encoding="utf-8-sig").strip()
    return ""


def _keep(path: Path, new: str) -> str:
    """Of several servers that start at once, all get the token of the first."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with filelock.FileLock(f"{path}.lock", timeout=_LOCK_SECONDS):
        if kept := _read(path):
            return kept
        # The others read without the lock, so the file is replaced whole.
        with replacing(path) as file:
            file.write(f"{new}\n".encode())
    return new
