import pytest

from bot.catalog.presence import brings
from bot.errors import BadInput
from bot.model.version import Version
from tests.search.notes import CATALOG, found, search


@pytest.mark.parametrize(
    ("query", "prs"),
    [
        ("sig:node,auth", {1, 2}),
        ("sig:node sig:auth", set()),
        ("SIG:sig/auth", {1}),
        ("sig:SIG Auth", {1}),
        ("sig-auth certificate", {1}),
        ("kind:feature", {3}),
        ("is:urgent", {7, 23}),
        ("is:urgent quorum", {23}),
        ("is:deprecation", {10}),
        ("is:breaking", {7, 11, 17, 18, 19}),
        ("is:security", {16}),
        ("is:regression", {14}),
        ("is:prerelease", {20}),
        ("component:kubelet", {1, 5}),
        ("author:@example", {4}),
        ("v:1.34.1", {14, 16}),
        ("v:v1.33.2-eks-7f9249a", {14}),
        ("v:1.33.x sockets", {14}),
        ("from:1.33.2 to:1.34.1 sockets", set()),
        ("from:1.33 to:1.34 sockets", {14}),
    ],
)
def test_filters(query, prs):
    assert set(found(query)) == prs


@pytest.mark.parametrize(
    ("start", "target"), [("1.32.0", "1.32.1"), ("1.32.1", "1.34.0"), ("1.33.2", "1.34.1"), ("1.34.1", "1.34.1")]
)
def test_a_range_is_what_the_upgrade_brings(start, target):
    brought = brings(CATALOG, Version.parse(start), Version.parse(target))
    assert {change.id for change in search(f"from:{start} to:{target}", size=99).ranked} == {c.id for c in brought}


def test_filters_alone_list_the_newest_first():
    newest = [change.releases[-1] for change in search("v:1.33,1.34").ranked]
    assert newest == sorted(newest, reverse=True)


def test_a_cluster_stands_for_its_version():
    clusters = {"prod": Version(33, 2)}
    assert found("v:PROD", clusters=clusters) == [14]
    assert found("from:prod to:1.34 is:security", clusters=clusters) == [16]


@pytest.mark.parametrize(
    ("query", "named"),
    [
        ("sig:nod", "Did you mean sig:node?"),
        ("is:purple", "urgent"),
        ("component:zzz", "kubelet"),
        ("v:1.99", "1.32 to 1.35"),
        ("v:prod", "not a Kubernetes version"),
        ("from:1.34 to:1.32", "downgrade"),
        ("from:1.32 from:1.33", "one from:"),
        ("pod page:0", "numbered from 1"),
        ("sig:,", "needs one value"),
        (" ".join(f"author:a{n}" for n in range(13)), "at most 12"),
        ("  ", "Give some words"),
    ],
)
def test_a_bad_filter_is_refused_with_advice(query, named):
    with pytest.raises(BadInput, match=named):
        search(query)


def test_what_only_looks_like_a_filter_is_text():
    assert found("reason:sandbox")[0] == 16
    assert found("kind:Pod from:10.0.0.1 was seen escaping a sandbox at some time in the night")[0] == 16
    request = search("kind:Pod sig-node left a sandbox" + " 10.0.0.1" * 9).request
    assert search(str(request)).request == request
    assert not search('"sig:node"').request.filters


def test_the_filter_that_empties_a_result_is_named():
    assert [(str(each), count) for each, count in search("quorum v:1.34 sig:auth").emptied_by] == [("sig:auth", 2)]
    assert [count for _, count in search("quorum v:1.33 sig:auth").emptied_by] == [0, 0]
    assert not search("zzqx sig:auth").emptied_by
