"""Starts `kraul serve`, and asks it as a program would."""

import json
import re
import urllib.error
import urllib.request
from typing import NamedTuple
from urllib.parse import urlencode

from selectolax.lexbor import LexborHTMLParser

FLASK = "Thermosflasche Gipfel 750 ml"
HOSTILE = '"><script>document.title="hacked"</script><img src=x onerror=alert(1)>\x1b[2J\u202e{{7*7}}'


class Answer(NamedTuple):
    status: int
    headers: dict
    text: str

    @property
    def json(self):
        return json.loads(self.text)

    def select(self, selector):
        return LexborHTMLParser(self.text).css(selector)

    def texts(self, selector):
        return [" ".join(node.text().split()) for node in self.select(selector)]


class Server:
    def __init__(self, kraul, *options):
        self.process = kraul.start("serve", "--port", 0, *options)
        greeting = self.process.stderr.readline()
        found = re.search(r"search is at (http://\S+)/", greeting)
        assert found, greeting + self.process.stderr.read()
        self.url = found[1]

    def get(self, path, headers=None, method="GET", **parameters):
        query = f"?{urlencode(parameters, doseq=True)}" if parameters else ""
        request = urllib.request.Request(self.url + path + query, headers=headers or {}, method=method)
        try:
            response = urllib.request.urlopen(request)
        except urllib.error.HTTPError as error:
            response = error
        with response:
            return Answer(response.status, dict(response.headers), response.read().decode())
