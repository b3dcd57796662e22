import pytest

from bot.commands.search import search_result
from bot.model.version import Version
from bot.model.watch import Watch
from bot.render.answer import Button, Controls, Menu, plain
from bot.render.slack import to_messages
from tests.builders import NOW, catalog, change, context
from tests.search.notes import CATALOG, event, in_a_log, search
from tests.slack_limits import message_faults


def answer_to(text, context):
    return search_result(text, context).answer()


def shown(text, **fields):
    blocks = answer_to(text, context(CATALOG, **fields)).blocks
    return "\n".join(plain(block.body) for block in blocks if not isinstance(block, Controls))


def watches(**versions):
    return tuple(Watch("C1", name, Version.parse(version), NOW) for name, version in versions.items())


@pytest.mark.parametrize(
    ("query", "said"),
    [
        ("sockets", "1.34.1 · also 1.33.2"),
        ("sokcets", "corrected to sockets"),
        ("tolerance sandbox", "Only weak matches"),
        ("tolerance sandbox", "lacks “sandbox”"),
        ("zzqx", "Searched 46 changes from 1.32 to 1.35.0-alpha.1"),
        ("quorum sig:auth", "with sig:auth, so this was searched again without it.\n3 changes"),
        ("quorum sig:auth v:1.33", "sig:auth and v:1.33, so this was searched again without them"),
        ("sig:auth v:1.34", "The filter sig:auth excludes every match: 11 without it"),
        ("quorum v:1.34.7", "without it. ⚠️ No notes of 1.34.7 are available"),
        ('"checked quorum" v:1.32', 'the exact phrase "checked quorum", so this was searched again without it.\n1 c'),
        ("from:1.32 to:1.33.1 sockets", "A fault of 1.33.1, fixed in 1.33.2"),
        ("v:1.34.7", "No notes of 1.34.7 are available"),
        ("to:1.34 quorum", "1.33.0 → 1.34.1"),
        (in_a_log("failed: sockets leaked", 60), "the rest was cut"),
        ("widget quota policy", "WidgetQuotaPolicy has been stable (GA) since 1.33"),
        ("WidgetQuotaPolicy", "1.32 added → 1.33 GA, locked to true"),
        ("--drain-grace", "1.33 removed (kube-proxy) → 1.34 removed (kubelet)"),
        ("lamp_size_bytes", "1.34 renamed to lamp_bytes"),
        ("toys/v1beta1", "1.33 removed (use toys/v1)"),
        ("kubelet --drain-grace", "--drain-grace (kubelet) was removed in 1.34 (#7)"),
        (in_a_log("kube-proxy: unknown flag: --drain-grace"), "--drain-grace (kube-proxy) was removed in 1.33"),
        ("unknown flag: --walrus", "The removal data has nothing on --walrus"),
        ("cannot set feature gate WidgetQuotaPolicy to false", "was locked to true in 1.33"),
        ("unrecognized feature gate: NewestThing", "added in 1.34 (release note). Older versions do not know it"),
        (
            'no matches for kind "Marble" in version "toys/v1beta1"',
            "not served from 1.33 on (deprecation guide). Use toys/v1",
        ),
        ("where did the metric lamp_size_bytes go", "Use lamp_bytes instead"),
        ('sum(lamp_size_bytes_bucket{job="sockets"}[5m]) is empty since the upgrade', "Use lamp_bytes instead"),
        ("lamp_size_bytes_count", "1.34 renamed to lamp_bytes"),
        ("--feature-gates=WidgetQuotaPolicy=true", "1.32 added → 1.33 GA"),
        ("--drain-grace=30s", "1.34 removed (kubelet)"),
        ("when did WidgetQuotaPolicy go GA?", "1.32 added → 1.33 GA"),
        ("kubectl run --wait", "--wait (kubectl run) was removed in 1.33"),
        ("unknown flag: --wait", "--wait (kubectl run, kubectl cp) was removed in 1.33"),
        ("unknown flag: --plan", "was added in 1.33"),
        ("no matches for kind &amp;quot;Marble&amp;quot; in version &#34;toys/v1beta1&#34;", "not served from 1.33"),
        ("<!here> :fire: sockets <@U012AB> <#C1|ops> :+1::skin-tone-2:", "1 change matches sockets"),
    ],
    ids=lambda value: value[:30],
)
def test_the_answer_says(query, said):
    assert said in shown(query)


def test_a_gate_that_was_only_locked_does_not_explain_its_being_unknown():
    assert "No removal of it is on record" in shown("unrecognized feature gate: WidgetQuotaPolicy")


@pytest.mark.parametrize(
    "query", ["kubectl delete --wait", "kubectl delete --wait hangs on every pod since the upgrade", "kubelet --plan"]
)
def test_a_flag_is_not_called_removed_because_its_namesake_was(query):
    assert "was removed" not in shown(query)


def test_a_deprecation_warning_is_not_doubted():
    assert "misspelt" not in shown("Flag --walrus has been deprecated") + shown("v1 Walrus is deprecated in v1.33+")


def test_a_plain_word_has_no_timeline():
    assert "🕓" not in shown("marble") + shown("drain grace")


def test_no_choice_of_a_menu_is_empty():
    assert search("lamp size storage").missing_words
    for query in ("lamp size storage", "lamp renamed", "quorum"):
        rows = [block for block in answer_to(query, context(CATALOG)).blocks if isinstance(block, Controls)]
        choices = [value for row in rows for item in row.items if isinstance(item, Menu) for _, value in item.options]
        assert all(search(f"{choice} {query}").total for choice in choices)
    assert choices == ["v:1.34", "v:1.32"]


def test_each_result_says_which_clusters_have_it():
    text = shown("sockets", watches=watches(old="1.32.1", prod="1.33.1", next="1.34.1"))
    assert "❌ affected: old and prod (until 1.33.2) · ✅ fixed: next" in text
    assert "❓ unknown: old" in shown("sockets", watches=watches(old="1.32.9"))


def test_the_fullest_answer_fits_one_message():
    links = " ".join(f"[sockets](https://example.com/{'x' * 150}/{n}) <&>" for n in range(20))
    sigs = ("api-machinery", "cloud-provider", "cluster-lifecycle", "contributor-experience", "instrumentation")
    many = catalog(*(change(n, links, f"1.{20 + n}.1", sigs=sigs, kinds=("bug",), urgent=True) for n in range(1, 13)))
    fleet = watches(**{f"{'cluster' * 4}{n}": f"1.{21 + n % 12}.{n % 2}" for n in range(20)})
    answer = answer_to("error: " + "sockets leaked " * 11, context(many, watches=fleet))
    (message,) = to_messages(answer.summary, answer.blocks)
    assert not message_faults(message)
    assert str(message).count("Full note") == 5


def test_json_results_obey_the_filters_and_the_retry_stands_apart():
    (found,) = search_result("quorum sig:auth", context(CATALOG)).json()
    assert (found["results"], found["emptied_by"]) == ([], ["sig:auth"])
    assert (found["retry"]["without"], found["retry"]["total"]) == (["sig:auth"], 3)


def test_a_range_alone_lists_only_what_it_brings():
    assert 14 not in [each.prs[0] for each in search("from:1.32 to:1.33.1", size=50).ranked]


def test_a_filter_from_a_menu_can_be_undone():
    rows = [block for block in answer_to("fault sig:apps", context(CATALOG)).blocks if isinstance(block, Controls)]
    assert Button("Without sig:apps", "search fault", "replace") in rows[0].items


REFERENCED = catalog(
    change(1, "Pods are guarded."),
    events=(
        event("PodGuard", "gate", "removed", "1.33.0"),
        event("--tide-port", "flag", "removed", "1.33.0", source="flag reference", maybe_hidden=True),
        event("tide_wait_seconds", "metric", "removed", "1.33.0", source="metrics reference", exact=False),
        event("Pod.spec.berths.source", "field", "removed", "1.34.0", source="API spec"),
        event("Pod.spec.tideLimit", "field", "default-changed", "1.34.0", source="API spec", value="9", was="3"),
    ),
)


@pytest.mark.parametrize(
    ("query", "said"),
    [
        ("--tide-port", "1.33 removed or hidden (by the flag reference)"),
        ("tide_wait_seconds_bucket", "about 1.33 removed (by the metrics reference)"),
        ("berths.source", "1.34 removed (by the API spec)"),
        ("tideLimit", "default now 9, was 3"),
        ('unknown field "spec.berths[0].source"', "Pod.spec.berths.source was removed in 1.34 (API spec)"),
        ("our kubelet dies with --feature-gates=PodGuard=true since the upgrade", "PodGuard was removed"),
        ("we still enable PodGuard and pods fail since the upgrade", "PodGuard was removed"),
        ('pods "web" is forbidden: violates PodGuard "restricted:latest": runAsNonRoot != true', None),
        ('unknown field "spec.git.source"', None),
        ("source", None),
    ],
)
def test_a_fact_is_told_with_its_source_and_only_of_the_thing_meant(query, said):
    blocks = answer_to(query, context(REFERENCED)).blocks
    text = "\n".join(plain(block.body) for block in blocks if not isinstance(block, Controls))
    assert said in text if said else "removed" not in text


def test_a_search_opens_with_its_best_note_and_counts_afterwards():
    notes = catalog(change(1, "Removed the dockershim.", "1.34.0"))
    answer = answer_to("dockershim", context(notes))
    assert plain(answer.blocks[0].body) == "Best match, from 1.34.0: Removed the dockershim. #1"
    assert answer.summary.startswith(plain(answer.blocks[0].body))
    assert plain(answer.blocks[2].body) == "1 change matches dockershim"
