"""Crawls shops with Scrapy, and writes each page's markup as a line of JSON.

python with_scrapy.py own|plain|none OUTPUT URL...

The first argument says how it finds links.
"""

import sys
from urllib.parse import urljoin

import extruct
import scrapy
from scrapy.crawler import CrawlerProcess
from scrapy.linkextractors import LinkExtractor

LINKS, OUTPUT, *SHOPS = sys.argv[1:]


class Shops(scrapy.Spider):
    name = "shops"
    allowed_domains = tuple({shop.split("/")[2].partition(":")[0] for shop in SHOPS})
    links = LinkExtractor()
    seen = set(SHOPS)  # noqa: RUF012

    async def start(self):
        for shop in SHOPS:
            yield scrapy.Request(shop)

    def parse(self, response):
        markup = extruct.extract(
            response.text, response.url, syntaxes=["json-ld", "microdata", "opengraph"], errors="ignore"
        )
        yield {"url": response.url, **markup}
        if LINKS == "own":
            yield from (scrapy.Request(link.url) for link in self.links.extract_links(response))
        if LINKS != "plain":
            return
        for href in set(response.xpath("//a/@href").getall()):
            if href.startswith("/") and (url := urljoin(response.url, href)) not in self.seen:
                self.seen.add(url)
                yield scrapy.Request(url)


process = CrawlerProcess(
    {
        "ROBOTSTXT_OBEY": True,
        "DOWNLOAD_DELAY": 0,
        "COOKIES_ENABLED": False,
        "TELNETCONSOLE_ENABLED": False,
        "LOG_LEVEL": "WARNING",
        "FEEDS": {OUTPUT: {"format": "jsonlines"}},
    }
)
process.crawl(Shops)
process.start()
