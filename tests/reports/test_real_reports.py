"""Facts of upstream's own releases."""

import pytest

from bot.model.source import Freshness
from bot.render.answer import plain
from bot.render.risks import risks_screen
from bot.render.sections import Depth
from bot.render.slack import to_messages
from bot.render.upgrade.answer import report_screen
from bot.render.upgrade.sections import report_sections
from bot.reports.risks import assess_risks
from tests.builders import NOW
from tests.reports.world import chosen, ids, report
from tests.user import cited


def numbers(items):
    return {pr for item in items for pr in getattr(item, "change", item).prs}


def test_the_stop_at_1_34_warns_of_the_statefulset_rollout(real_catalog):
    answer = report_screen(report("1.33.8", "1.35.5", real_catalog), NOW)
    assert 135087 in cited(to_messages(answer.summary, answer.blocks))


@pytest.mark.parametrize(("target", "lost"), [("1.34.1", True), ("1.34.4", False)])
def test_the_fix_for_a_device_allocated_twice(real_catalog, target, lost):
    assert (136565 in numbers(report("1.33.8", target, real_catalog).lost)) == lost


@pytest.mark.parametrize(
    ("target", "open_"), [("1.33.12", False), ("1.34.8", True), ("1.35.5", True), ("1.36.2", False)]
)
def test_a_regression_fixed_only_on_a_later_line(real_catalog, target, open_):
    assert (139192 in numbers(report("1.33.0", target, real_catalog).known_issues)) == open_


def test_an_open_ended_advisory_reaches_lines_with_no_patch(real_catalog):
    assert "CVE-2023-5528" in ids(report("1.23.0", "1.24.16", real_catalog).cves_open)


@pytest.mark.parametrize("span", [0, 1, 2, 3, 4, 10, 40])
def test_every_first_screen_is_one_message(real_catalog, span):
    newest = real_catalog.notes_up_to
    for minor in newest:
        for patch in (0, 1):
            start, target = (
                str(newest[minor]) if span else f"1.{minor}.0",
                f"1.{min(minor + span, max(newest))}.{patch}",
            )
            if chosen(start).version <= chosen(target).version:
                answer = report_screen(report(start, target, real_catalog), NOW)
                assert len(to_messages(answer.summary, answer.blocks)) == 1, (start, target)


def test_every_versions_risks_are_one_message(real_catalog):
    for minor in real_catalog.notes_up_to:
        answer = risks_screen(assess_risks(real_catalog, chosen(f"1.{minor}.0"), Freshness(NOW), NOW), NOW)
        assert len(to_messages(answer.summary, answer.blocks)) == 1, minor


def test_the_end_of_dockershim_leads_its_report(real_catalog):
    assert report("1.23.5", "1.24.0", real_catalog).urgent[0].prs[0] == 97252


def test_two_pull_requests_with_one_note_share_a_line(real_catalog):
    sections = report_sections(report("1.34.2", "1.35.0", real_catalog), Depth.WHOLE)
    lines = [plain(row()) for section in sections if section.name == "breaking" for row in section.rows]
    assert ["#135176" in line for line in lines if "#135108" in line] == [True]


def test_kubectls_faults_rule_out_no_patch(real_catalog):
    reasons = numbers(report("1.33.8", "1.35.5", real_catalog).hops[0].reasons)
    assert 135087 in reasons
    assert 133783 not in reasons


def test_a_removal_that_the_gate_list_overrules_is_not_shown_as_breaking(real_catalog):
    sections = report_sections(report("1.31.0", "1.32.0", real_catalog), Depth.WHOLE)
    shown = {section.name: plain([row() for row in section.rows]) for section in sections}
    assert "ComponentSLIs" in shown["gates"]
    assert "ComponentSLIs" not in shown["breaking"]
    assert "--runonce" in shown["breaking"]


def test_the_alpha_resource_kinds_and_the_beta_policies_leave_in_1_34(real_catalog):
    kinds = {api.removal.kind for api in report("1.33.8", "1.34.1", real_catalog).removed_apis}
    policies = {"ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding"}
    assert kinds == {"DeviceClass", "ResourceClaim", "ResourceClaimTemplate", "ResourceSlice", *policies}
