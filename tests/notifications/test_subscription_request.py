from contextlib import suppress
from datetime import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.errors import BadInput
from bot.model.sig import TITLES
from bot.model.subscription import Group, Topic
from bot.notifications.subscriptions import SubscriptionRequest, When, is_request, parse_request


@pytest.mark.parametrize(
    ("text", "keys"),
    [
        ("node network", ["node", "network"]),
        ("sig-node, sig/node SIG Node sig:node", ["node"]),
        ("to SIG API Machinery and apimachinery, Cluster Lifecycle", ["api-machinery", "cluster-lifecycle"]),
        ("ALL", ["all"]),
        ('"Cgroup  v1" \'kube proxy\' "daily" "all"', ['"cgroup v1"', '"kube proxy"', '"daily"', '"all"']),
        ('daily "a/b" sig/auth', ['"a/b"', "auth"]),
    ],
)
def test_topics(text, keys):
    assert [topic.key for topic in parse_request(text).topics] == keys


@pytest.mark.parametrize("sig", TITLES)
def test_every_sig_can_be_named_by_its_title_after_a_schedule(sig):
    assert parse_request(f"weekly {TITLES[sig]}").topics == (Topic(sig),)


@pytest.mark.parametrize(
    ("text", "when"),
    [
        ("daily", When(time(9))),
        ("daily at 5:30 pm utc", When(time(17, 30), "UTC")),
        ("daily 12am", When(time(0))),
        ("weekly", When(time(9), None, 0)),
        ("weekly mon 09:00 Europe/Berlin", When(time(9), "Europe/Berlin", 0)),
        ("weekly america/new_york 23:59 on Sundays", When(time(23, 59), "America/New_York", 6)),
    ],
)
def test_schedules(text, when):
    assert parse_request(f"auth {text}").when == when


def test_options():
    request = parse_request("minimal auth ping <!subteam^S01|@on call> pre-releases breaking")
    assert request == SubscriptionRequest((Topic("auth"),), None, Group("S01", "on call"), True, True, True)
    assert parse_request("auth ping @OnCall").ping == Group("", "oncall")
    assert parse_request("auth ping S012AB3CD").ping.id == "S012AB3CD"


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("nod", "Did you mean node?"),
        ("sig-netwrok", "Did you mean network?"),
        ("node weekyl", "Did you mean weekly?"),
        ("cgroup", 'use quotes: "cgroup"'),
        ('"cgroup', "no closing quote"),
        ('""', "at least two"),
        (f'"{"x" * 81}"', "80 characters"),
        ("daily 09:00", "Name a SIG"),
        ("node 09:00", "needs a schedule"),
        ("node daily 25:00", "not a time of day"),
        ("node daily 9 10", "one time"),
        ("node daily mon", "weekly mon"),
        ("node daily weekly", "one schedule"),
        ("node daily Europe/Berln", "Did you mean Europe/Berlin?"),
        ("node daily 5pm berlin", "Did you mean Europe/Berlin?"),
        ("node daily 09:00 EST", "Give a name such as"),
        ("node daily 09:00 UTC+2", "Give a name such as"),
        ("node every monday", "weekly mon 09:00"),
        ("node daily ../../etc/passwd", "not a time zone"),
        ("node daily localtime", "time zone"),
        ("node ping", "user group"),
        ("node ping <!channel>", "user group"),
        ("node ping @here", "user group"),
        ("node ping <@U123>", "user group"),
        ("node @oncall", "say: ping"),
        ("node " * 1000, "4,000"),
    ],
)
def test_mistakes_are_explained(text, says):
    assert is_request(text)
    with pytest.raises(BadInput) as raised:
        parse_request(text)
    assert says in str(raised.value)


@pytest.mark.parametrize("text", ["to informer events", "watch events from a controller"])
def test_other_words_are_a_search(text):
    assert not is_request(text)


WORDS = ["node", "sig", "all", "daily", "weekly", "mon", "9", "pm", "UTC", "ping", "@a", '"', "'", "<", ">", ",", "²"]


@given(st.lists(st.sampled_from(WORDS) | st.text(max_size=6), max_size=8).map(" ".join))
def test_any_text_is_read_or_refused(text):
    with suppress(BadInput):
        fits = is_request(text)
        assert parse_request(text).topics
        assert fits
