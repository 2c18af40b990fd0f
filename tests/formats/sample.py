from pathlib import Path

from tests.support.shop import Reply, page, product, urlset

SAMPLES = Path(__file__).parent / "samples"
QUESTIONS = {
    "export": "export",
    "search": "search Bancha --json",
    "shops": "shops list --json",
    "changes": "changes --json",
    "history": "history {}/assam --json",
    "explain": "explain {}/bancha --json",
}


def stock(origin):
    return {
        "/": page(("/glas", "Kannen aus Glas"), "/weg", "/privat"),
        "/sitemap.xml": urlset(f"{origin}/assam", f"{origin}/bancha"),
        "/glas": page(h1=None),
        "/assam": product("Assam"),
        "/bancha": Reply(product("Bancha"), headers={"ETag": '"b"'}),
        "/weg": product("Weg"),
        "/privat": product("Privat"),
    }
