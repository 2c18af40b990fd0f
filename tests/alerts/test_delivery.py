"""Targets that are slow, limited or refuse. Telegram, Discord and ntfy are imitated on loopback."""

import json
import threading
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from itertools import count

import pytest
from apprise.plugins.discord import NotifyDiscord
from apprise.plugins.telegram import NotifyTelegram
from apprise.url import URLBase
from msgspec.structs import replace

from streams.events import AlertRaised, AlertReason, AlertsSent, Conditions, WatchKind, WatchSaved
from streams.operations.monitoring import sender
from streams.operations.monitoring.sender import Sender
from streams.operations.monitoring.targets import targets_of
from streams.runtime.backends import open_installation
from streams.settings import Secret, Settings
from streams.topology import WATCH_SAVED
from streams.views.monitoring.watches import WatchLog, backlog_alarms

TELEGRAM = "tgram://123456789:abcdefg_hijklmnop"


class Clock(datetime):
    ahead = timedelta()

    @classmethod
    def now(cls, tz=None):
        return datetime.now(tz) + cls.ahead


class Alerts:
    """One watch, whose alerts a test raises and sends."""

    def __init__(self, installation):
        self.installation, self._numbers = installation, count()
        watch = WatchSaved(
            key="w",
            kind=WatchKind.SEARCH,
            subject="tee",
            conditions=Conditions(any_change=True),
            every_hours=1,
            quiet_hours=24,
            added_at=Clock.now(UTC),
        )
        installation.publish([watch])

    def add(self, *names, shop="laden.example"):
        alerts = [self._alert(name, shop, next(self._numbers)) for name in names]
        self.installation.publish(alerts)
        return tuple(alert.key for alert in alerts)

    def _alert(self, name, shop, number):
        return AlertRaised(
            **dict.fromkeys(("key", "offer_id"), str(number)),
            **dict.fromkeys(("old_currency", "currency"), "EUR"),
            **dict.fromkeys(("limit", "variant", "old_availability", "availability")),
            **dict.fromkeys(("observed_at", "raised_at"), Clock.now(UTC)),
            watch="w",
            reason=AlertReason.CHANGED,
            shop=shop,
            url=f"https://{shop}/artikel_{number}",
            name=name,
            old_price=Decimal(5),
            new_price=Decimal(4),
            is_net=False,
        )

    def send(self, urls, times=1, *, at_once=True):
        """Each time as a new process does, which knows only the log."""
        for _ in range(times):
            log = WatchLog(self.installation).refresh()
            Sender(self.installation, Settings(notify=Secret(urls)), log).send(at_once=at_once)

    def alarms(self):
        return [
            alarm.message.partition("; ")[2] for alarm in backlog_alarms(self.installation, Clock.now(UTC))
        ]


@pytest.fixture
def alerts(tmp_path, webhook, monkeypatch):
    for service in (NotifyTelegram, NotifyDiscord):
        monkeypatch.setattr(service, "notify_url", f"http://127.0.0.1:{webhook.server_port}/")
    monkeypatch.setattr(URLBase, "throttle", lambda *_, **__: None)
    monkeypatch.setattr(sender, "datetime", Clock)
    monkeypatch.setattr(Clock, "ahead", timedelta())
    with open_installation(Settings(data=tmp_path), create=True) as installation:
        yield Alerts(installation)


@pytest.mark.slow
def test_a_webhook_that_answers_after_six_seconds_gets_an_alert_once(alerts, webhook):
    webhook.status_for = lambda _: threading.Event().wait(6) or 200
    alerts.add("Sencha")
    alerts.send(webhook.url, times=2)
    assert (webhook.tries, alerts.alarms()) == (1, [])


@pytest.mark.parametrize("trouble", ["silence", "gateway"])
def test_an_alert_without_an_answer_is_neither_repeated_at_each_try_nor_lost(alerts, webhook, trouble):
    url = f"{webhook.url}?rto=3"
    webhook.status = 504
    if trouble == "silence":
        webhook.may_answer.clear()
    alerts.add("Sencha")
    for hours, tries in ((0, 1), (0.9, 1), (1.1, 2), (100, 2)):
        Clock.ahead = timedelta(hours=hours)
        alerts.send(url, times=2)
        assert webhook.tries == tries
    assert alerts.alarms() == ["target 1 (JSON) gave no answer, and may or may not have them"]

    webhook.status = 200
    webhook.may_answer.set()
    alerts.add("Matcha")
    alerts.send(url, times=3)
    assert [message.partition(":")[0] for message in webhook.take()] == ["Matcha", "Sencha"]
    assert alerts.alarms() == []


def test_a_mail_that_is_not_confirmed_in_time_is_not_repeated_at_each_try(alerts, mailbox):
    mailbox.may_answer.clear()
    alerts.add("Sencha")
    alerts.send(f"{mailbox.url}&cto=3", times=2)
    mailbox.may_answer.set()
    assert len(mailbox.mails) == 1
    assert "gave no answer" in alerts.alarms()[0]


@pytest.mark.parametrize("status", [400, 403, 404, 500])
def test_a_refusing_chat_costs_the_others_nothing_and_catches_up(alerts, webhook, status):
    def chats():
        taken, webhook.messages = webhook.messages, []
        return [(message["chat_id"], message["text"].count("→")) for message in taken]

    url = f"{TELEGRAM}/333/222/111"
    webhook.status_for = lambda message: status if message["chat_id"] == 333 else 200
    for name in ("Sencha", "Matcha"):
        alerts.add(name)
        alerts.send(url, times=2)
        assert chats() == [(222, 1), (111, 1)]
    assert alerts.alarms()[0].startswith("recipient 1 of target 1 (Telegram) ")

    webhook.status_for = lambda _: 200
    alerts.send(url, times=2)
    assert (chats(), alerts.alarms()) == ([(333, 2)], [])


def test_the_others_still_get_digests_and_nothing_again_once_a_refusing_chat_is_taken_out(alerts, webhook):
    webhook.status_for = lambda message: 403 if message["chat_id"] == 222 else 200
    alerts.add("Sencha")
    alerts.send(f"{TELEGRAM}/111/222")
    Clock.ahead = timedelta(hours=3)
    alerts.add("Matcha")
    Clock.ahead -= timedelta(minutes=1)
    alerts.send(f"{TELEGRAM}/111/222", at_once=False)
    assert len(webhook.messages) == 1

    alerts.send(f"{TELEGRAM}/111")
    assert ["Sencha" in message["text"] for message in webhook.messages] == [True, False]
    assert alerts.alarms() == []


@pytest.mark.parametrize("more", [",alt@laden.example", "&cc=alt@laden.example", "&bcc=alt@laden.example"])
def test_a_refused_address_costs_the_other_no_second_mail(alerts, mailbox, more):
    mailbox.unknown = {"alt@laden.example"}
    alerts.add("Sencha")
    alerts.send(mailbox.url + more, times=2)
    assert alerts.alarms() == ["recipient 2 of target 1 (E-Mail) is down or takes no messages"]
    mailbox.unknown = set()
    alerts.send(mailbox.url + more, times=2)
    assert mailbox.recipients == ["chef@laden.example", "alt@laden.example"]


@pytest.mark.parametrize(
    ("url", "targets"),
    [
        ("ntfy://push.example/eins/zwei", 2),
        ("signal://chat.example/+15551234567/+15551230001/+15551230002", 2),
        ("signal://chat.example/+15551234567/+15551230001/+15551230002?batch=yes", 1),
        ("mastodon://token@toots.example/@anna/@ben", 1),
        ("rocket://user:password@chat.example/#preise/@anna", 1),
        ("json://hooks.example/eins/zwei", 1),
    ],
)
def test_a_url_is_split_only_into_recipients_that_can_stand_alone(url, targets):
    assert len({target.id for target in targets_of(Settings(notify=Secret(url)))}) == targets


NAMES = ["Tee", "Grüner Tee für große Gläser " * 5, "Зелёный чай " * 13, "🍵" * 150, ":tea: <b>&_* " * 12]


@pytest.mark.parametrize("name", NAMES, ids=["short", "german", "cyrillic", "emoji", "markup"])
@pytest.mark.parametrize("number", [1, 200])
def test_a_digest_keeps_within_the_services_limit(alerts, webhook, name, number):
    host = f"127.0.0.1:{webhook.server_port}"
    alerts.add(*[name] * number)
    alerts.send(f"discord://123456/abcdef ntfy://{host}/preise {TELEGRAM}/111")
    discord, ntfy, telegram = webhook.received
    assert len(discord["content"].encode("utf-16-le")) / 2 <= 2000
    assert len(ntfy["message"].encode()) < 4096
    assert len(ntfy["title"]) <= 200
    assert len(json.dumps(ntfy)) < 8000
    assert len(telegram["text"].encode("utf-16-le")) / 2 <= 4096
    for text in (discord["content"], ntfy["message"], telegram["text"]):
        listed = text.count("→")
        assert listed == 1 if number == 1 else f"And {number - listed} more" in text
        assert listed >= min(number, 2)


def test_the_notice_of_a_refused_alert_is_in_the_language_of_its_watch(alerts, webhook):
    webhook.status_for = lambda message: 400 if "Gift" in message["message"] else 200
    [watch] = alerts.installation.read(WATCH_SAVED)
    alerts.installation.publish([replace(watch, language="de")])
    alerts.add("Gift")
    alerts.send(webhook.url, times=2)
    assert webhook.take() == ["Kraul\nHier abgelehnt: 1 Meldung. Siehe kraul watch alerts"]


@pytest.mark.parametrize("status", [400, 403, 422])
def test_a_refused_alert_gives_way_to_a_notice_and_holds_up_no_other(alerts, webhook, status, caplog):
    webhook.status_for = lambda message: status if "Gift" in message["message"] else 200
    alerts.add("Gift", "Sencha", "Matcha")
    alerts.send(webhook.url, times=2)
    digest, notice = webhook.take()
    assert ("Sencha" in digest, "Matcha" in digest) == (True, True)
    assert notice == "Kraul\nRefused here: 1 alert. See kraul watch alerts"
    assert "target 1 (JSON) has refused alerts for laden.example" in caplog.text
    assert alerts.alarms() == []


def test_a_mail_that_is_taken_for_spam_gives_way_to_a_notice(alerts, mailbox):
    mailbox.spam = "laden.example"
    alerts.add("Sencha")
    alerts.send(mailbox.url, times=2)
    assert [mail.get_content().strip() for mail in mailbox.mails] == [
        "Refused here: 1 alert. See kraul watch alerts"
    ]


def test_a_target_with_an_unknown_limit_gets_parts_and_the_number_of_the_rest(alerts, webhook):
    webhook.status_for = lambda message: 413 if len(message["message"]) > 1500 else 200
    alerts.add(*["Sencha"] * 200)
    alerts.send(webhook.url, times=2)
    *parts, notice = webhook.take()
    listed = "".join(parts).count("→")
    assert (listed > 0, webhook.tries) == (True, 14)
    assert f"Refused here: {200 - listed} alerts" in notice


def test_an_alert_on_which_a_target_fails_holds_up_neither_later_ones_nor_other_shops(alerts, webhook):
    webhook.status_for = lambda message: 500 if "Gift" in message["message"] else 200
    alerts.add("Gift", shop="a.example")
    alerts.add("Sencha", shop="b.example")
    alerts.send(webhook.url)
    alerts.add("Matcha", shop="a.example")
    alerts.send(webhook.url)
    assert [message.partition(":")[0] for message in webhook.take()] == ["Sencha", "Matcha"]
    assert alerts.alarms() == ["target 1 (JSON) fails on them"]

    Clock.ahead = timedelta(hours=1)
    alerts.send(webhook.url, times=2)
    assert (webhook.take(), alerts.alarms()) == (["Kraul\nRefused here: 1 alert. See kraul watch alerts"], [])


@pytest.mark.parametrize("status", [400, 401, 429, 500, 503])
def test_a_target_that_takes_nothing_for_days_loses_nothing(alerts, webhook, status):
    webhook.status = status
    alerts.add("Sencha", "Matcha")
    for days in range(3):
        Clock.ahead = timedelta(days=days)
        alerts.send(webhook.url)
    webhook.status = 200
    alerts.send(webhook.url, times=2)
    assert [message.count("→") for message in webhook.take()] == [2]


def test_a_running_sender_waits_before_it_asks_a_target_that_is_down_about_any_shop(alerts, webhook):
    webhook.status = 503
    alerts.add("Sencha", shop="a.example")
    alerts.add("Matcha", shop="b.example")
    log = WatchLog(alerts.installation).refresh()
    running = Sender(alerts.installation, Settings(notify=Secret(webhook.url)), log)
    for _ in range(8):
        Clock.ahead += timedelta(minutes=10)
        running.send(at_once=False)
    running.send(at_once=False)
    assert (webhook.tries, len(alerts.alarms())) == (8, 2)


def test_the_alarm_names_only_the_trouble_that_lasts(alerts, webhook, mailbox):
    alerts.add("Sencha")
    alerts.send("nonsense")
    assert "not a valid Apprise URL" in alerts.alarms()[0]
    webhook.status, mailbox.unknown = 503, {"chef@laden.example"}
    alerts.send(f"{webhook.url} {mailbox.url}")
    mailbox.unknown = set()
    alerts.send(f"{webhook.url} {mailbox.url}")
    assert alerts.alarms() == ["target 1 (JSON) is down or takes no messages"]


def test_deliveries_that_version_0_1_0_stored_are_not_repeated(alerts, webhook):
    """The keys are those that it gave these two URLs."""
    first, second, now = alerts.add("Sencha"), alerts.add("Matcha"), Clock.now(UTC)
    alerts.installation.publish(
        [
            AlertsSent(key="87f4845e9849-0", alerts=first, at=now),
            AlertsSent(key="563c7d960122-0", alerts=first, at=now, error="target 2 (Telegram) is down"),
            AlertsSent(key="563c7d960122-0", alerts=second, at=now),
        ]
    )
    alerts.send(f"{TELEGRAM}/11/22 {TELEGRAM}/33", times=2)
    sent = [(message["chat_id"], "Sencha" in message["text"]) for message in webhook.messages]
    assert sent == [(11, False), (22, False), (33, True)]
