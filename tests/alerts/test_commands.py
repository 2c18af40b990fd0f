"""Watches from the command to the message, with real targets."""

import gzip

import pytest

from tests.support.command import Kraul, wait_until
from tests.support.shop import Reply, page, product, redirect


def check_prices(kraul):
    kraul.crawl("--prices")


@pytest.mark.both_runtimes
def test_a_watched_page_of_an_uncrawled_shop(kraul, shop, webhook, tmp_path):
    kraul.env["KRAUL_NOTIFY"] = webhook.url
    shop.pages = {"/": page("/honig", "/senf"), "/honig": product("Waldhonig", "8.90", "/senf")}
    kraul("watch", "add", shop.url + "/honig?utm_source=x", "--below", "7,50 €")
    assert shop.paths == []
    kraul.crawl()
    assert (shop.paths, webhook.take()) == (["/robots.txt", "/honig"], [])

    shop.pages |= {"/honig": redirect("/waldhonig"), "/waldhonig": product("Waldhonig", "6.90")}
    webhook.status = 503
    check_prices(kraul)
    assert set(shop.paths) == {"/robots.txt", "/honig", "/waldhonig"}
    assert "alerts in the backlog" in kraul("status", "--check", fails=True).stdout

    webhook.status = 200
    shop.pages["/waldhonig"] = product("Waldhonig", "6.50")
    check_prices(kraul)
    [message] = webhook.take()
    for part in ("Waldhonig", shop.name, "8.90 EUR → 6.90 EUR", "below 7.50 EUR", shop.url + "/waldhonig"):
        assert part in message

    kraul("log", "export", backup := tmp_path / "backup.gz")
    assert b"hook-secret" not in gzip.decompress(backup.read_bytes())
    (folder := tmp_path / "restored").mkdir()
    restored = Kraul(folder, KRAUL_NOTIFY=webhook.url)
    restored("log", "import", backup)
    for price in ("7.50", "7.49"):
        assert webhook.take() == []
        shop.pages["/waldhonig"] = product("Waldhonig", price)
        check_prices(restored)
    assert ["7.50 EUR → 7.49 EUR" in message for message in webhook.take()] == [True]
    restored("status", "--check")


def test_a_sale_is_one_mail_in_which_the_shops_text_stays_text(kraul, shop, mailbox, webhook):
    kraul.env["KRAUL_NOTIFY"] = f"{mailbox.url} {webhook.url}"
    names = {f"/tee-{number}": f"Tee Nummer {number}" for number in range(30)}
    names["/tee-0"] = "Tee 3 < 4 @everyone"
    shop.pages = {path: product(name, "5.00") for path, name in names.items()}
    shop.pages |= {"/senf": product("Senf", "5.00"), "/": page(*names, "/senf")}
    kraul.crawl(shop)
    assert "covers now: 30" in kraul("watch", "add", "--search", "tee", "--drop", "10%").stderr
    shop.pages |= {path: product(name, "4.00") for path, name in (names | {"/senf": "Senf"}).items()}
    webhook.status = 500
    check_prices(kraul)
    webhook.status = 200
    kraul.crawl()

    [mail], [message] = mailbox.mails, webhook.take()
    assert mail["Subject"] == f"30 alerts ({shop.name})"
    assert message.count("5.00 EUR → 4.00 EUR") == 30
    assert mail.get_content_type() == "text/plain"
    assert "Tee 3 < 4 @\u2060everyone" in mail.get_content()
    assert "Senf" not in message


@pytest.mark.both_runtimes
def test_an_alert_outlasts_a_sender_that_is_killed(kraul, shop, webhook):
    kraul.env["KRAUL_NOTIFY"] = webhook.url
    shop.pages = {"/honig": product("Waldhonig", "6.90")}
    kraul("watch", "add", shop.url + "/honig", "--below", "7")
    service = ["worker"] if "KRAUL_KAFKA" in kraul.env else ["crawl", "--follow"]
    webhook.status = 500
    webhook.may_answer.clear()
    process = kraul.start(*service, "--allow-private")
    wait_until(lambda: webhook.tries)
    process.kill()
    process.communicate()

    webhook.status = 200
    webhook.may_answer.set()
    kraul.start(*service, "--allow-private")
    wait_until(lambda: webhook.messages)
    assert len(kraul.lines("watch", "alerts", "--json")) == len(webhook.take()) == 1


def test_removing_the_last_watch_of_a_shop_removes_the_shop(kraul, shop):
    shop.pages = {"/honig": product("Waldhonig"), "/senf": product("Senf"), "/weg": Reply(status=404)}
    kraul("watch", "add", *(shop.url + path for path in shop.pages))
    kraul.crawl()
    kraul("watch", "remove", shop.url + "/senf")
    assert kraul.records(shop).keys() == {"/honig"}
    kraul("watch", "remove", *(watch["id"] for watch in kraul.lines("watch", "list", "--json")))
    assert kraul.lines("shops", "list", "--json") == []


def test_the_test_message_names_a_broken_target_but_not_its_secret(kraul, mailbox, webhook):
    kraul.env["KRAUL_NOTIFY"] = f"{mailbox.url}, {webhook.url}"
    webhook.status = 500
    result = kraul("watch", "test", fails=True)
    assert [mail["Subject"] for mail in mailbox.mails] == ["Kraul: test"]
    assert "target 2 (JSON)" in result.stderr
    assert "hook-secret" not in result.stdout + result.stderr
    kraul("watch", "test", "--lang", "de", fails=True)
    assert "Das ist ein Test" in mailbox.mails[1].get_content()
