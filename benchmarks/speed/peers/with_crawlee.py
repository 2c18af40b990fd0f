"""Crawls shops with Crawlee, and writes each page's markup as a line of JSON.

python with_crawlee.py own|plain OUTPUT SHOP...
"""

import asyncio
import json
import sys
from pathlib import Path
from urllib.parse import urljoin

import extruct
from crawlee import ConcurrencySettings
from crawlee.configuration import Configuration
from crawlee.crawlers import ParselCrawler
from crawlee.storage_clients import MemoryStorageClient

LINKS, OUTPUT, *SHOPS = sys.argv[1:]


async def crawl(output):
    crawler = ParselCrawler(
        # Both faster than the defaults, which keep the queue on disk and throttle on a busy machine.
        storage_client=MemoryStorageClient(),
        concurrency_settings=ConcurrencySettings(min_concurrency=16, desired_concurrency=16),
        configuration=Configuration(log_level="WARNING"),
        respect_robots_txt_file=True,
        use_session_pool=False,
    )
    seen = set(SHOPS)

    @crawler.router.default_handler
    async def handle(context):
        url = context.request.url
        body = await context.http_response.read()
        markup = extruct.extract(body, url, syntaxes=["json-ld", "microdata", "opengraph"], errors="ignore")
        print(json.dumps({"url": url, **markup}), file=output)
        if LINKS == "own":
            await context.enqueue_links(strategy="same-origin")
            return
        hrefs = set(context.selector.xpath("//a/@href").getall())
        new = {urljoin(url, href) for href in hrefs if href.startswith("/")} - seen
        seen.update(new)
        await context.add_requests(list(new))

    await crawler.run(SHOPS)


with Path(OUTPUT).open("w", encoding="utf-8") as file:
    asyncio.run(crawl(file))
