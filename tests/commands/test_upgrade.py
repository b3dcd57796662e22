"""The commands as they are typed."""

from datetime import date, timedelta
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from bot.commands.parsing import parse_command
from bot.commands.running import COMMANDS, run_command
from bot.model.version import Version
from bot.model.watch import Watch
from bot.render.answer import Button, Controls, Text
from bot.render.slack import to_messages
from bot.render.terminal import to_markdown
from tests.builders import NOW, catalog, change, context
from tests.reports.world import CHANGES, WORLD, regression
from tests.slack_limits import message_faults
from tests.user import cited, text_of

WATCHES = (
    Watch("C1", "prod", Version(40, 1), NOW - timedelta(days=9), "EKS"),
    Watch("C1", "eu", Version(41, 6), NOW, end_of_life=date(2026, 3, 9)),
    Watch("C1", "us", Version(41, 6), NOW, end_of_life=date(2026, 3, 9)),
)
SLACK = context(WORLD, caller=SimpleNamespace(team="T1", channel="C1"), watches=WATCHES)
TERMINAL = context(WORLD)


@pytest.fixture(autouse=True)
def _no_cluster_is_scanned(store, monkeypatch):
    monkeypatch.setattr(SLACK.caller, "store", store, raising=False)


async def shown(text, asked=SLACK):
    answer = await run_command(text, asked)
    messages = to_messages(answer.summary, answer.blocks)
    assert not any(map(message_faults, messages))
    assert "went wrong" not in answer.summary
    return messages


async def said(text, asked=SLACK):
    return text_of(await shown(text, asked))


def buttons(answer):
    for block in answer.blocks:
        items = block.items if isinstance(block, Controls) else [block.button] if isinstance(block, Text) else []
        yield from (item for item in items if isinstance(item, Button))


@pytest.mark.parametrize(
    "words",
    [
        "1.40 1.41", "v1.40.0 to v1.41.6", "1.40 -&gt; 1.41.x", "1.40→1.41", "1.40..1.41", "from 1.40 to 1.41",
        "from:1.40 to:1.41", "to:1.41 from:1.40", "1.40.0+k3s1, 1.41",
    ],
)  # fmt: skip
async def test_ways_to_type_a_range(words):
    assert "Upgrade 1.40.0 → 1.41.6" in await said(f"upgrade {words}")


@pytest.mark.parametrize(
    "text",
    ["upgrade kubeadm", "upgrade kubeadm 1.41", "risks of swap", "fixed a race", "fixed 503 errors", "fixed kubelet"],
)
def test_other_words_make_a_search(text):
    assert parse_command(text, SLACK, COMMANDS).command.name == "search"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("upgrade 1.40 1.99", "1.40 to 1.43.1"),
        ("upgrade 1.40 2.0", "not a Kubernetes version"),
        ("upgrade 1.42 1.41", "downgrade"),
        ("upgrade", "as in: upgrade"),
        ("upgrade 1.40 1.41 1.42", "as in: upgrade"),
        ("upgrade prd 1.42", "Did you mean prod?"),
        ("upgrade 1.40 1.41 sig:nod", "Did you mean sig:node?"),
        ("upgrade 1.40 1.41 kind:bug", "takes sig: and component:"),
        ("upgrade 1.40 1.41 section:nope", "urgent, apis"),
        ("fixed #6 staging", "watched here: prod, eu, us"),
        ("fixed", "Give a pull request or a CVE"),
    ],
)
async def test_refusals_name_the_way_out(text, words):
    assert words in await said(text)


async def test_an_answer_says_what_it_assumed():
    assert "Took 1.41 as 1.41.6" in await said("upgrade 1.40.1 1.41")
    assert "No patch of 1.41 after 1.41.9" in await said("upgrade 1.41.9 1.41")
    assert "prod (EKS 1.40.1) → 1.41:" in await said("upgrade prod")


async def test_a_managed_cluster_keeps_its_provider():
    messages = await shown("upgrade prod 1.41")
    assert 5 not in cited(messages)
    for words in ("EKS picks the patch", "EKS's dates for 1.41 are not known", "recorded 9 days ago"):
        assert words in text_of(messages)
    assert cited(await shown("upgrade 1.40.1-eks 1.41 section:managed")) == {5}


async def test_the_first_screen_has_450_words_at_most_and_hides_no_section():
    crowded = catalog(*CHANGES, *(change(100 + n, f"Mind {n} " * 90, "1.41.0", urgent=True) for n in range(60)))
    asked = context(crowded, caller=SimpleNamespace())
    answer = await run_command("upgrade 1.40.2 1.41.1", asked)
    (message,) = to_messages(answer.summary, answer.blocks)
    assert 380 < len(text_of([message | {"text": ""}]).split()) <= 450
    assert {6, 8} <= cited(message)
    sections = {button.command.partition("section:")[2] for button in buttons(answer)}
    assert sections >= {"urgent", "breaking", "lost", "issues", "route", "folded"}
    pages = [cited(await shown(f"upgrade 1.40.2 1.41.1 section:urgent page:{n}", asked)) for n in range(1, 9)]
    assert sorted(pr for page in pages for pr in page) == [1, 5, *range(100, 160)]


@pytest.mark.parametrize(
    "text", ["upgrade 1.40.3 1.42.1", "upgrade prod 1.41.1 sig:node", "risks 1.41.1", "risks", "fixed #6 prod"]
)
async def test_every_button_leads_to_an_answer(text):
    found = list(buttons(await run_command(text, SLACK)))
    assert len(found) > 1
    for button in found:
        assert parse_command(button.command, SLACK, COMMANDS).command.name != "search"
        assert len((await run_command(button.command, SLACK)).blocks) > 1, button


async def test_only_sharing_builds_the_thread():
    assert not (await run_command("upgrade 1.40.3 1.42.1", SLACK)).thread
    answer = await run_command("upgrade 1.40.3 1.42.1 view:shared", SLACK)
    assert cited(to_messages("", answer.thread)) >= {1, 3, 4, 5, 8, 9, 11}


async def test_a_terminal_gets_the_worst_and_then_everything_once():
    worst, _, ticket = to_markdown(await run_command("upgrade 1.40.3 1.41.1", TERMINAL)).partition("## Route")
    assert worst.index("/pull/8)") < worst.index("/pull/1)")
    assert "1 for Go developers (see section:folded)" in ticket
    for pr in (1, 3, 5, 7, 9, 10, 12, 13):
        assert ticket.count(f"/pull/{pr})") == 1, pr
    assert "/pull/6)" in ticket.partition("Urgent notes")[0]  # The lowest safe patch's reason is worth a repeat.
    (go,) = (line for line in ticket.splitlines() if "newer Go" in line)
    assert go.startswith("- [ ] ")
    assert "1.30.2" in go
    assert "1.30.3" in go
    assert "inferred: removes a flag" in ticket


async def test_risks_are_never_an_all_clear():
    text = (await said("risks 1.43.1")).lower()
    for words in ("in the sources read", "could not be determined", "synced just now", "supported, but its"):
        assert words in text
    assert "no open" not in text
    assert "no known" not in text
    assert "At least 1 open CVE that an upgrade would fix (worst: High) and 3 known regressions" in await said(
        "risks 1.41.1"
    )


async def test_with_no_version_every_cluster_is_answered_for():
    text = await said("risks")
    assert text.index("prod") < text.index("eu, us")
    assert "Your own support for 1.41 ends on 2026-03-09, in 7 days" in await said("risks EU")
    text = await said("fixed cve-2031-0001")
    assert "1 affected, 2 fixed" in text
    assert "may have backported" in text
    assert "Give a version" in await said("risks", context(WORLD, caller=SimpleNamespace()))


async def test_a_cluster_on_an_unknown_minor_does_not_hide_the_others():
    asked = context(WORLD, caller=SLACK.caller, watches=(*WATCHES, Watch("C1", "lab", Version(70), NOW)))
    assert "1 affected, 1 unknown, 2 fixed" in await said("fixed #6", asked)
    assert "was not checked: 1.70.0" in await said("risks", asked)


@pytest.mark.parametrize(
    "subject", ["#6", "6", "PR 6", "<https://github.com/kubernetes/kubernetes/pull/6/files>", "#6 in"]
)
async def test_ways_to_name_a_pull_request(subject):
    assert "Affected: 1.41.2 lacks #6." in await said(f"fixed {subject} 1.41.2")


WORDS = (
    "1.40 1.41.9 1.43.0-rc.1 1.42-gke.1 1.2 prod eu to -> #6 CVE-2031-0001 sig:node page:9 section:route view:shared ,"
)


@given(st.sampled_from(["upgrade", "risks", "fixed"]), st.lists(st.sampled_from(WORDS.split()), max_size=4))
async def test_any_words_get_an_answer_that_slack_takes(verb, words):
    assert await shown(" ".join([verb, *words]))


async def test_a_regression_is_shown_in_the_wording_that_names_it():
    fix = replace(regression(1, "Tidied flags.", "1.41.1", "1.41.0"), wordings=("Fixed a 1.41 regression in logins.",))
    assert "regression in logins" in await said("risks 1.41.0", context(catalog(fix)))


@pytest.mark.parametrize(("subject", "name"), [("k/k#6", "#6"), ("CVE 2031-0001 in", "CVE-2031-0001")])
async def test_fixed_takes_the_spellings_of_a_lookup(subject, name):
    text = await said(f"fixed {subject} 1.41.1")
    assert "Affected: 1.41.1 lacks" in text
    assert name in text


async def test_a_backport_is_dated_by_the_hop_that_brings_it():
    backport = change(90, "Move the anchor.", "1.42.1 1.43.0", urgent=True)
    asked = context(catalog(*CHANGES, backport))
    assert "1.42: Move the anchor." in await said("upgrade 1.40.2 1.42.2", asked)
    assert "1.42: Move the anchor." in await said("upgrade 1.40.2 1.43.1", asked)


async def test_a_patch_upgrade_tells_of_its_gains_and_not_of_what_only_a_minor_changes():
    text = await said("upgrade 1.40.1 1.40.3")
    assert "at least 1 serious fix gained, 1 CVE fixed" in text
    assert "Found no urgent notes or regressions, though the sources may be incomplete." in text
    assert "0 open" not in text


async def test_providers_share_one_caveat():
    assert (await said("risks 1.41.1-eks 1.41.2-gke")).count("EKS and GKE pick the patch") == 1
