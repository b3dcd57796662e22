import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.check.readers.promql import metric_names, spelled_out
from tests.check.inventories import read

OLD = "etcd_old_seconds"


def used(text):
    return [(word.name, word.line) for word in read(text, wanted={OLD}).of("name")]


@pytest.mark.parametrize(
    "query",
    [
        f"histogram_quantile(0.9, sum by (le) (rate({OLD}_bucket[5m])))",
        f"topk(scalar({OLD}), up)",
        f"max_over_time(({OLD} > 1)[1h:])",
        f'{{__name__="{OLD}"}}',
        '{__name__=~"etcd_(new|old)_seconds_(sum|count)"}',
        f'{{job="a" or __name__="{OLD}"}}',
        f"rate({OLD}[$__rate_interval])",
    ],
)
def test_a_query_uses_its_selectors(query):
    assert used(f"- record: a:b\n  expr: {json.dumps(query)}") == [(OLD, 2)]


@pytest.mark.parametrize(
    "query",
    [
        f'up{{job="{OLD}"}}',
        f"sum by ({OLD}) (up)",
        f'{{job="a", __name__!="{OLD}"}}',
        f'label_replace(up, "was", "{OLD}", "", "")',
        f"up # not {OLD}",
    ],
)
def test_labels_strings_and_comments_use_no_metric(query):
    assert used(f"- record: {OLD}\n  expr: {json.dumps(query)}") == []


def test_a_metric_is_found_on_its_own_line():
    assert used(f"- alert: A\n  expr: |\n    up\n    and\n    {OLD} > 1\n") == [(OLD, 5)]


@pytest.mark.parametrize(
    "text",
    [
        f"- sourceLabels: [__name__]\n  regex: {OLD}\n  action: Drop",
        f"data:\n  p.yml: |\n    - source_labels: [__name__, le]\n      regex: {OLD}_bucket;1\n      action: drop",
        f"exclude_metrics: [{OLD}]",
        f"metrics:\n  exclude:\n    metric_names: [{OLD}]",
        f"kube-apiserver --disabled-metrics={OLD}",
    ],
)
def test_dropping_a_metric_is_no_use_of_it(text):
    assert used(text) == []


def test_keeping_a_metric_is_a_use_of_it():
    assert used("- action: keep\n  sourceLabels: [__name__]\n  regex: up|etcd_(?:a|old_seconds)_.*") == [(OLD, 3)]


def test_a_pattern_is_spelled_out():
    assert spelled_out("a_(b|c(d|e))(_f)?|g.*h") == ["a_b_f", "a_b", "a_cd_f", "a_cd", "a_ce_f", "a_ce"]


@pytest.mark.parametrize("query", ["(" * 50_000 + "a" + ")" * 50_000, "a or " * 50_000 + "a", "-" * 50_000 + "a"])
def test_a_deep_query_never_reaches_the_parser(query):
    assert metric_names(query) is None


@given(st.text('ab_|()?:.*{}[]"=~5m ', max_size=30))
def test_any_text_gives_only_names(text):
    assert all(name.replace(":", "_").isidentifier() for name in spelled_out(text) + (metric_names(text) or []))
