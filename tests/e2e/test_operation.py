import random
import signal

import pytest

from tests.support.command import Kraul, timeless, wait_until
from tests.support.shop import Reply, page, product, urlset


def stock(shop, count):
    """Half of the products are in the sitemap only; each category takes its heading from a link."""
    shop.pages = {
        "/sitemap.xml": urlset(*(f"{shop.url}/p{number}" for number in range(0, count, 2))),
        "/": page(*((f"/k{number}", f"Sorte {number}") for number in range(1, count, 2))),
    }
    shop.pages |= {f"/k{number}": page(f"/p{number}", h1=None) for number in range(1, count, 2)}
    shop.pages |= {f"/p{number}": product(f"Tee {number}", f"{number}.50") for number in range(count)}


def test_after_kills_and_interrupts_the_same_command_loses_nothing(kraul, shop, tmp_path_factory):
    stock(shop, 60)
    undisturbed = Kraul(tmp_path_factory.mktemp("undisturbed"))
    undisturbed.crawl(shop)
    shop.requests.clear()
    chance = random.Random(2)
    stops = [signal.SIGKILL, signal.SIGINT, signal.SIGKILL, signal.SIGKILL, signal.SIGTERM, signal.SIGKILL]
    for stop in stops:
        goal = len(shop.requests) + chance.randint(1, 12)
        crawl = kraul.start_crawl(shop, delay=0.03)
        wait_until(lambda goal=goal: len(shop.requests) >= goal)
        crawl.send_signal(stop)
        _, stderr = crawl.communicate()
        assert crawl.returncode != 0
        assert stop == signal.SIGKILL or "The same command resumes" in stderr
        assert "Traceback" not in stderr
    kraul.crawl(shop, delay=0.03)
    assert timeless(kraul.records()) == timeless(undisturbed.records())
    assert len(shop.page_paths) <= len(set(shop.page_paths)) + len(stops)
    assert min(shop.gaps) >= 0.02


def test_the_pause_holds_across_a_kill_in_mid_request(kraul, shop):
    shop.pages = {"/robots.txt": [Reply(takes=0.3), Reply("User-agent: *\nDisallow: /")]}
    crawl = kraul.start_crawl(shop, delay=3)
    wait_until(lambda: shop.requests)
    crawl.kill()
    crawl.communicate()
    kraul.start_crawl(shop, delay=3)
    wait_until(lambda: len(shop.requests) == 2)
    assert shop.requests[1].started - shop.requests[0].started >= 3


def test_other_commands_work_beside_a_crawl_and_a_second_crawl_is_refused(kraul, shop, open_shop):
    stock(shop, 2)
    late = open_shop({"/": page("/tee"), "/tee": product("Rooibos")})
    crawl = kraul.start_crawl(shop, "--follow")
    wait_until(lambda: shop.requests)
    wait_until(lambda: kraul.search("Tee"))
    assert "Another crawl is running" in kraul.crawl(late, fails=True).stderr
    assert len(kraul.lines("shops", "list", "--json")) == 1
    kraul("shops", "add", late.url, "--delay", 0)
    wait_until(lambda: kraul.search("Rooibos"))
    kraul("shops", "remove", late.name)
    wait_until(lambda: not kraul.search("Rooibos"))
    crawl.terminate()
    crawl.communicate()
    assert crawl.returncode == 0


@pytest.mark.both_runtimes
def test_a_shop_can_be_paused_resumed_removed_and_added_again(kraul, shop):
    stock(shop, 2)
    kraul("shops", "add", shop.url)
    kraul("shops", "pause", shop.name)
    assert "paused" in kraul.crawl(fails=True).stderr
    assert shop.requests == []
    kraul("shops", "resume", shop.name)
    kraul.crawl()
    before = kraul.records()
    assert len(before) == 4
    kraul("shops", "remove", shop.name)
    assert kraul.records() == {}
    (kraul.folder / "shops.txt").write_text(shop.url)
    assert "stays removed" in kraul.crawl("--shops", "shops.txt", fails=True).stderr
    kraul.crawl(shop)
    assert timeless(kraul.records()) == timeless(before)


def test_one_good_shop_is_a_success_and_the_summary_covers_all(kraul, shop, open_shop):
    stock(shop, 2)
    blocked = open_shop({"/": Reply(status=403)})
    result = kraul.crawl(shop, blocked)
    rows = {line.split()[0]: line.split()[1:] for line in result.stdout.splitlines() if line}
    assert rows[shop.name][:4] == ["done", "4", "2", "2"]
    assert rows[blocked.name][0] == "failed"
    assert "requests:" in result.stderr
    assert set(kraul.lines("status", "--json")[0]["lag"].values()) == {0}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["search", "tee"], "There is no crawl in kraul-data"),
        (["crawl", "ftp://tee.example"], "is not a web address"),
        (["crawl", "--shops", "shops.txt"], "shops.txt: line 2: 'kein laden' is not a web address"),
        (["shops", "add", "tee.example", "--delay", "nan"], "not a number of seconds"),
        (["shops", "add", "markt.example/a", "markt.example/b"], "a host is one shop"),
    ],
)
def test_bad_input_gets_one_clear_line(kraul, arguments, message):
    (kraul.folder / "shops.txt").write_text("tee.example\nkein laden\n")
    (line,) = kraul(*arguments, fails=True).stderr.splitlines()
    assert message in line
