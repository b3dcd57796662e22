import pytest

from bot.sources.advisory_prose import is_windows_only, read_mitigation


@pytest.mark.parametrize(
    "section",
    [
        "### How do I mitigate this vulnerability?\n\nClose the hatch.\n\n#### Fixed Versions\n- v1.50.1",
        "**Mitigations prior to upgrading:**\r\nClose the hatch.\r\n\r\n**Fixed versions:**\r\nv1.50.1",
        "**Mitigation:** Close the hatch.\n**Fixed versions:** v1.50.1",
        "## Workaround\n<!-- Say what to do. -->\nClose the hatch.\n\n/area security",
    ],
)
def test_a_mitigation_is_the_text_under_its_heading(section):
    assert read_mitigation(f"A hole.\n\n{section}") == "Close the hatch."


def test_a_mitigation_keeps_its_labels_and_commands():
    steps = "**ACTION REQUIRED:** Run this.\n\n```\n# As root.\nhatch close\n```"
    assert read_mitigation(f"### Mitigation\n{steps}\n### Detection\nLook.") == steps


@pytest.mark.parametrize(
    "body", ["", "### Mitigation\n\n### Detection\nLook.", "### Versions allowing mitigation\n1.2"]
)
def test_an_advisory_may_give_no_mitigation(body):
    assert read_mitigation(body) == ""


@pytest.mark.parametrize(
    ("title", "body", "only_windows"),
    [
        ("A hole on Windows nodes", "", True),
        ("A hole", "Clusters are only affected if they include Windows nodes.", True),
        ("A hole", "Only Windows hosts are vulnerable. Linux nodes are not affected.", True),
        ("A hole on Windows nodes", "Clusters without Windows nodes are not affected.", True),
        ("A hole on Windows nodes", "It turns out that Linux nodes are affected too.", False),
        ("A hole on Linux and Windows nodes", "", False),
        ("A hole", "Windows nodes are not affected.", False),
        ("A hole", "This affects not only Windows nodes.", False),
        ("A hole", "It also affects Windows nodes.", False),
        ("A hole in maintenance windows", "It only affects long windows.", False),
    ],
)
def test_a_flaw_is_in_windows_alone_only_if_the_advisory_says_so(title, body, only_windows):
    assert is_windows_only(title, body) is only_windows
