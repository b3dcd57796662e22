from contextlib import suppress
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.errors import BadInput
from bot.model.subscription import Group
from bot.notifications.watches import is_watch_request, parse_watch


@pytest.mark.parametrize(
    "text",
    [
        "", "eu 1.34", "eu 1.34 us 1.35", "eu 1.34.2 us", "eu=v1.34.2+k3s1", "eu 2.0.1", "1.33.3", "1.33.3 eu", "prod",
        "prod latest", "prod ping @oncall", "eu eol 2027-01-01", "ping @oncall", "ping off", "shared", "upgraded prod",
    ],
)  # fmt: skip
def test_commands_and_near_misses_fit(text):
    assert is_watch_request(text, ["prod"])


@pytest.mark.parametrize(
    "text",
    [
        "cache", "cache 1.31 regression", "cache consistency 1.31", "ping timeout", "shared informer", "latency 1.5s",
        "10.0.0.1:443 connection refused", "prod events are dropped", "upgraded to websocket", "cache v:1.31",
    ],
)  # fmt: skip
def test_searches_do_not_fit(text):
    assert not is_watch_request(text, ["prod"])


def test_several_clusters_with_options():
    request = parse_watch("EU 1.34.2, us=v1.33.1-gke.1200 and ap 1.35 ping <!subteam^S123|@oncall> shared")
    found = [(each.name, str(each.version.version), each.version.provider) for each in request.clusters]
    assert found == [("eu", "1.34.2", None), ("us", "1.33.1", "GKE"), ("ap", "1.35.0", None)]
    assert (request.ping, request.shared) == (Group("S123", "oncall"), True)


def test_a_date_reaches_back_over_clusters_of_the_same_kind():
    request = parse_watch("own 1.33.1 a 1.33.1-eks-1 b 1.33.2-eks-2 eol 2027-03-31 c 1.33.2-eks-2 eol off")
    assert [each.end_of_life for each in request.clusters] == [None, date(2027, 3, 31), date(2027, 3, 31), "off"]


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("eu 1.34.2 us", "us needs a Kubernetes version"),
        ("1.34.2", "Name the cluster before"),
        ("eu 2.0.1", "not a Kubernetes version"),
        ("eu 1.34.2 EU 1.34.3", "named twice"),
        ("all 1.34.2", "cannot name a cluster"),
        ("private 1.34.2", "cannot name a cluster"),
        ("a..b 1.34.2", "cannot name a cluster"),
        ("sig:node 1.34.2", "cannot name a cluster"),
        ("a\x1b[2J 1.34.2", "cannot name a cluster"),
        ("x" * 64 + " 1.34.2", "up to 63"),
        ("eu 1.34.2 eol 2027-02-30", "not a date"),
        ("eu 1.34.2 eol", "needs a date"),
        ("eol 2027-01-01", "follows its cluster"),
        ("eu 1.34.2 ping <!channel>", "Only a user group"),
        ("eu 1.34.2 @oncall", "say: ping"),
        ("eu 1.34.2 " * 1000, "over 8,000"),
    ],
)
def test_mistakes_are_named(text, says):
    with pytest.raises(BadInput, match=says):
        parse_watch(text)


WORDS = ["eu", "1.34", "1.34.2", "eol", "2027-01-01", "ping", "@a", "off", "shared", "upgraded", "<", "and", "İ"]
WORDS += ["page", "on", "aks", "e*", "*<"]


@given(st.lists(st.sampled_from(WORDS) | st.text(max_size=5), max_size=8).map(" ".join))
def test_any_text_is_read_or_refused(text):
    is_watch_request(text, ["eu"])
    with suppress(BadInput):
        for cluster in parse_watch(text).clusters:
            assert cluster.name.isprintable()
            assert not set(cluster.name) & set(" <>@:")
