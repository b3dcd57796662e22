import pytest

from bot.check.verdict import EXIT_STATUS, decide_verdict


@pytest.mark.parametrize(
    ("blockers", "unverified", "verdict", "status"),
    [
        ([], [], "ready", 0),
        ([], ["The nodes were not read."], "unverified", 3),
        (["SomeGate"], [], "blocked", 1),
        (["SomeGate"], ["The nodes were not read."], "blocked", 1),
    ],
)
def test_a_blocker_outweighs_what_was_not_read(blockers, unverified, verdict, status):
    assert decide_verdict(blockers, unverified) == verdict
    assert EXIT_STATUS[verdict] == status
