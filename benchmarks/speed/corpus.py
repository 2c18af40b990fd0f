"""Turns saved pages into one shop whose links all stay inside it."""

import html
import re
import zlib
from pathlib import Path
from urllib.parse import urljoin, urlsplit

from benchmarks.extraction import read_cases, read_page

# Scripts and comments match too, so that they are passed over whole.
_TAG = re.compile(
    rb"""<script\b.*?</script|<!--.*?-->
    |<(?P<name>a|area|base|frame|iframe|link|meta)\s(?:[^>"']|"[^"]*"|'[^']*')*+>""",
    re.IGNORECASE | re.DOTALL | re.VERBOSE,
)
_TARGET = re.compile(rb"""(?<![\w-])(href|src)\s*=\s*("[^"]*"|'[^']*'|[^\s>]*)""", re.IGNORECASE)
_KEEPS_BOTS_AWAY = re.compile(rb"""(?:name|http-equiv)\s*=\s*["']?(?:robots|refresh)""", re.IGNORECASE)
_NO_REQUEST = re.compile(r"#|$|(?:javascript|mailto|tel|data|about):", re.IGNORECASE)


def write_shop(corpus: Path, folder: Path, copies: int) -> list[str]:
    """Each page appears under several paths. Returns all paths, the root's first."""
    cases = read_cases(corpus / "cases.jsonl") * copies
    paths = [f"/sortiment/artikel-aus-dem-korpus-{number}.html" for number in range(len(cases))]
    (folder / "sortiment").mkdir(parents=True)
    for case, path in zip(cases, paths, strict=True):
        (folder / path[1:]).write_bytes(_rewritten(read_page(corpus, case), case["url"], path, paths))
    entries = "".join(f'<li><a href="{path}">Artikel {number}</a>' for number, path in enumerate(paths))
    (folder / "index.html").write_text(f"<!doctype html><title>Laden</title><h1>Laden</h1><ul>{entries}</ul>")
    return ["/", *paths]


def _rewritten(body: bytes, url: str, own_path: str, paths: list[str]) -> bytes:
    """Equal links stay equal, and links to the page itself or to its root keep that meaning."""
    known = {url.partition("#")[0]: own_path, urljoin(url, "/"): "/"}

    def path_for(reference: str) -> str:
        try:
            target = urlsplit(urljoin(url, reference))._replace(fragment="").geturl()
        except ValueError:
            target = reference
        return known.get(target) or paths[zlib.crc32(target.encode()) % len(paths)]

    def rewrite_tag(tag: re.Match[bytes]) -> bytes:
        name, text = (tag["name"] or b"").lower(), tag[0]
        if name == b"meta" and _KEEPS_BOTS_AWAY.search(text):
            return b""
        is_own = name == b"base" or (name == b"link" and b"canonical" in text.lower())

        def rewrite_target(found: re.Match[bytes]) -> bytes:
            reference = html.unescape(found[2].strip(b"\"'").decode(errors="replace")).strip()
            if _NO_REQUEST.match(reference):
                return found[0]
            return b'%s="%s"' % (found[1], (own_path if is_own else path_for(reference)).encode())

        return _TARGET.sub(rewrite_target, text) if name else text

    return _TAG.sub(rewrite_tag, body)
