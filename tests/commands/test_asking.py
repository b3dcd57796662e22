import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.commands.parsing import parse_command
from bot.commands.running import COMMANDS, run_command
from bot.model.source import Freshness
from bot.model.version import Version
from bot.model.watch import Watch
from bot.render.slack import to_messages
from tests.builders import NOW, catalog, change, context, snapshot
from tests.reports.world import WORLD
from tests.user import cited, text_of

FLEET = tuple(
    Watch("C1", name, Version.parse(version), NOW) for name, version in (("prod", "1.40.1"), ("eu", "1.41.2"))
)
HERE = context(WORLD, watches=FLEET)


@pytest.mark.parametrize(
    ("question", "command"),
    [
        ("is 1.41.1 safe?", "risks 1.41.1"),
        ("known issues in 1.41", "risks 1.41.6"),
        ("is prod vulnerable", "risks prod"),
        ("what breaks in 1.42", "upgrade 1.41.6 1.42"),
        ("is it safe to move from 1.42 to 1.40", "hops 1.42 1.40"),
        ("is prod ready for 1.41", "upgrade prod 1.41"),
        ("what's new in 1.41", "release 1.41"),
        ("what went GA in 1.41?", "release 1.41 section:stable"),
        ("what is the latest version", "latest"),
        ("when does support for 1.41 end on EKS", "support 1.41 on eks"),
        ("does eu have the fix for #135087", "fixed #135087 eu"),
        ("which clusters are affected by CVE-2031-0001", "fixed CVE-2031-0001"),
        ("what is CVE-2031-0001", "show CVE-2031-0001"),
        ("which etcd does 1.41 ship with", "bundled 1.41 etcd"),
        ("is Flips on by default yet", "feature Flips"),
        ("hi team, risks prod please", "risks prod"),
        ("thank you!", "greeting"),
        ("thanks, that's helpful", "greeting"),
        ("what can you do?", "help"),
        ("should we hold off on 1.41.1", "risks 1.41.1"),
        ("is 1.41.1 safe for statefulsets", "risks 1.41.1"),
        ("what do I need to change before 1.42", "upgrade 1.41.6 1.42"),
        ("which patch of 1.42 should I use", "risks 1.42.0"),
        ("what's on by default in 1.41", "release 1.41 section:on"),
        ("how much longer can we stay on 1.41", "support 1.41"),
        ("does 1.41 still get security patches", "support 1.41"),
        ("which versions are still supported", "latest"),
        ("what version of go is 1.41 built with", "bundled 1.41 go"),
        (
            "pods restart after upgrading from 1.40.1 to 1.41.2",
            "search from:1.40.1 to:1.41.2 pods restart after upgrade",
        ),
        ("dns fails after upgrading from 1.11.3 to 1.12.0", "search dns fails after upgrading from 1.11.3 to 1.12.0"),
        ("503s after upgrading istio 1.40 to 1.41", "search 503s after upgrading istio 1.40 to 1.41"),
        ("since moving prod to 1.41.2, pods restart", "search from:1.40 to:1.41.2 pods restart after upgrade"),
        ("is swap safe in 1.41", "search is swap safe in 1.41"),
    ],
)
def test_a_question_reaches_its_command(question, command):
    read = parse_command(question, HERE, COMMANDS)
    assert f"{read.command.name} {read.rest}".strip() == command


@pytest.mark.parametrize(
    "text",
    ["what breaks cgroups in 1.42", "foobar 1.41 support", "search is 1.41.1 safe", '"is 1.41.1 safe"', "latest tag"],
)
def test_a_question_with_a_topic_or_a_searchs_syntax_stays_a_search(text):
    assert parse_command(text, HERE, COMMANDS).command.name == "search"


async def test_the_answer_says_how_it_was_read_and_offers_the_search(bot, runtime):
    runtime.loader.snapshot, runtime.loader.freshness = snapshot(WORLD), Freshness(NOW)
    answer = await bot.command("is 1.41.1 safe")
    assert "Read as `risks 1.41.1`" in text_of(answer)
    assert 8 in cited(answer)
    assert "Read as" not in text_of(await bot.click(answer, "Search instead"))
    assert not cited(await bot.command("thanks!"))


async def test_support_and_bundled_versions_come_first():
    assert "2026-04-01" in (await run_command("when is 1.41 end of life", HERE)).summary
    assert "etcd 4.1.0" in (await run_command("which etcd is in 1.41.0", HERE)).summary


WORDS = "is safe what breaks in new ga eol etcd fix to from prod eu 1.40 1.41.2 1.99 1.0 #8 CVE-2031-0001 eks we Flips"


@given(st.lists(st.sampled_from(WORDS.split()), min_size=1, max_size=7))
async def test_no_question_is_an_internal_error(words):
    assert "went wrong" not in (await run_command(" ".join(words), HERE)).summary


async def test_a_short_symptom_finds_the_targets_fault_without_having_its_every_word():
    fix = change(9, "Fixed a widget startup failure.", "1.41.2", kinds=("bug",))
    other = change(7, "The widget daemon can start in silence.", "1.41.0")
    known = context(catalog(fix, other, change(1, "Added a daemon.", "1.40.0"), releases="1.41.1"))
    answer = await run_command("widget won't start after upgrade 1.40.0 -> 1.41.1", known)
    assert 9 in cited(to_messages(answer.summary, answer.blocks))
