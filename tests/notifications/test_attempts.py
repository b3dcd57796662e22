import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from bot.model.message import Post
from bot.notifications.attempts import MAX_AGE, MAX_UNCERTAIN_TRIES, PACE, Reply, conclude

PARENT, REPLY, PLAIN = ({"text": text, "blocks": []} for text in ("parent", "reply", "plain"))
POST = Post(0, "a1", (PARENT, REPLY))


def test_replies_go_under_the_parent():
    rest = conclude(replace(POST, messages=(PARENT, REPLY, PLAIN), tries=3), Reply(timestamp="1.1"), 0).rest
    assert (rest.messages, rest.thread, rest.tries) == ((REPLY, PLAIN), "1.1", 0)
    rest = conclude(rest, Reply(timestamp="2.2"), 0).rest
    assert rest.thread == "1.1"
    assert conclude(rest, Reply(timestamp="3.3"), 0).rest is None


@pytest.mark.parametrize(
    ("error", "stops", "uncertain_tries"),
    [
        ("not_in_channel", "channel", 0),
        ("is_archived", "channel", 0),
        ("invalid_auth", "workspace", 0),
        ("ratelimited", "workspace", 0),
        ("rate_limited", "workspace", 0),
        ("service_unavailable", None, 0),
        ("unreachable", None, 0),
        ("internal_error", None, 1),
        ("http_502", None, 1),
        ("never_documented", None, 1),
    ],
)
def test_a_failure_keeps_the_post(error, stops, uncertain_tries):
    outcome = conclude(POST, Reply(error), 0)
    assert (outcome.stops, outcome.rest.uncertain_tries, outcome.rest.messages) == (
        stops,
        uncertain_tries,
        POST.messages,
    )
    assert outcome.failed is None


def test_retry_after_holds_the_workspace():
    outcome = conclude(POST, Reply("ratelimited", retry_after=45), 0)
    assert (outcome.delay, outcome.stops) == (45, "workspace")


def test_a_channel_without_threads_gets_the_rest_at_top_level():
    rest = conclude(replace(POST, thread="1.1"), Reply("restricted_action_non_threadable_channel"), 0).rest
    assert (rest.messages, rest.thread) == (POST.messages, None)
    assert conclude(rest, Reply(timestamp="2.2"), 0).rest.thread is None


def test_a_refused_form_is_never_sent_unchanged():
    assert conclude(POST, Reply("invalid_blocks"), 0, [PLAIN]).rest.messages == (PLAIN, REPLY)
    outcome = conclude(POST, Reply("invalid_blocks"), 0)
    assert (outcome.failed.messages, outcome.rest.messages) == ((PARENT,), (REPLY,))
    assert outcome.failed.id != outcome.rest.id


def test_possible_repeats_are_bounded_but_an_outage_is_waited_out():
    doubtful = waiting = POST
    for _ in range(MAX_UNCERTAIN_TRIES - 1):
        doubtful = conclude(doubtful, Reply("internal_error"), 0).rest
    assert conclude(doubtful, Reply("internal_error"), 0).failed.messages == POST.messages
    for _ in range(5000):
        waiting = conclude(waiting, Reply("unreachable"), 0).rest
    assert conclude(waiting, Reply("unreachable"), 0).delay == 60
    assert conclude(waiting, Reply("is_archived"), MAX_AGE + 1).failed.messages == POST.messages


ERRORS = ["", "not_in_channel", "ratelimited", "no_text", "thread_not_found", "fatal_error", "token_revoked"]


@given(st.lists(st.sampled_from(ERRORS), max_size=60))
def test_each_message_is_sent_kept_or_still_waiting(errors):
    post, settled = POST, []
    for error in errors:
        if post is None:
            break
        outcome = conclude(post, Reply(error, "1.1"), 0)
        assert outcome.delay >= PACE
        settled += outcome.failed.messages if outcome.failed else [] if error else post.messages[:1]
        post = outcome.rest
    assert (*settled, *(post.messages if post else ())) == POST.messages
