import pytest

from bot.search.query import steps_asked, undo_formatting


@pytest.mark.parametrize(
    ("damaged", "typed"),
    [
        ("—drain-grace –v", "--drain-grace --v"),
        ("slow — very slow", "slow — very slow"),
        ("read–only 1.33 —> 1.34", "read-only 1.33 -> 1.34"),
        ("“exact” it’s", '"exact" it\'s'),
        ("a &lt;b&gt; &amp;lt;", "a <b> &lt;"),
        ("<http://batch.k8s.io/v1|batch.k8s.io/v1> <https://example.com>", "batch.k8s.io/v1 https://example.com"),
        ("<https://example.com/pull/7|this fix>", "https://example.com/pull/7"),
        ("`--flag` ```a:\n  b: 1```", "--flag \na:\n  b: 1"),
        ("zero\u200bwidth\u00a0space", "zerowidth space"),
        ("ping <@U1> <!subteam^S1|@oncall>", "ping <@U1> <!subteam^S1|@oncall>"),
    ],
)
def test_damage_is_undone(damaged, typed):
    assert undo_formatting(damaged) == typed


def test_what_a_query_asks():
    assert steps_asked("knob GA or removed") == {"ga", "removed"}
    assert steps_asked("remove a gadget with --beta-knob") == set()
