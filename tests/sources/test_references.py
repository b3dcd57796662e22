from contextlib import suppress
from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.errors import Unreadable
from bot.model.packing import pack, unpack
from bot.model.reference import Field, Flag, PageGate
from bot.model.source import ParsedFile
from bot.sources.table import SOURCES, Round, file_named, parse_file
from tests.sources.pages import (
    CALENDAR,
    DEPENDENCIES,
    KEPS,
    api_spec,
    config_page,
    flag_page,
    later_file,
    metrics_page,
)

NAMES = [source.name.format(minor=34) for source in SOURCES if source.round is Round.LATER]


def read(file, text):
    return parse_file(file if "/" in file else f"reference/1.34/{file}", text.encode())


def test_flags_with_their_defaults_deprecations_and_gates():
    page = read(
        "kubelet.md",
        flag_page(
            ("-s, --spin_rate int&nbsp;&nbsp;Default: &quot;3&quot;", "Turns. (DEPRECATED: use --pace.)"),
            ("--feature-gates mapStringBool", "AllBeta=true|false (BETA - default=false)<br/>"
             "kube:Toys=true|false (ALPHA - default=false)"),
        ),
    )  # fmt: skip
    assert (page.minor, page.component) == (34, "kubelet")
    assert page.flags["--spin-rate"] == Flag("int", "3", "DEPRECATED: use --pace.")
    assert page.gates == {"Toys": PageGate("Alpha", False)}


def test_configuration_fields_follow_links_and_embedded_types():
    page = read(
        "kubelet-config.v1beta1.md",
        config_page(
            Widget=[("parts", "[]Part", "Its parts."), ("Common", "Common", "Members are embedded into this type.")],
            Part=[("colour", "string", 'Its colour.\nDefault: "red"')],
            Common=[("size", "int", "Deprecated: use parts.")],
        ),
    )
    assert (page.api_version, page.kinds) == ("widget.config.k8s.io/v1beta1", ("Widget",))
    assert page.types["Widget"] == {"parts": Field("Part", "list"), "size": Field(deprecated="Deprecated: use parts.")}
    assert page.types["Part"]["colour"].default == "red"


@pytest.mark.parametrize("table", [True, False])
def test_metrics_in_either_form(table):
    text = metrics_page(35, ("spin_seconds", "Histogram", "1.33.0"), ("not a name", "Gauge", ""), table=table)
    page = read("metrics.md", text)
    ((name, metric),) = page.metrics.items()
    assert (name, metric.deprecated_in, metric.suffixes) == ("spin_seconds", 33, ("_bucket", "_sum", "_count"))
    assert (page.minor, page.calls_itself) == (34, 35)


def test_a_kind_is_one_that_a_path_serves():
    spec = read("swagger.json", api_spec("Kite"))
    (kind,) = spec.kinds
    assert (kind.api_version, kind.kind, kind.resource) == ("toys.example/v1", "Kite", "kites")
    assert spec.types["toys.v1.Spec"] == {
        "parts": Field("toys.v1.Part", "list"),
        "size": Field(deprecated="Deprecated: use parts."),
    }
    assert spec.types["toys.v1.Part"] == {"colour": Field()}


def test_dependencies_are_those_that_kubeadm_installs():
    assert read("dependencies.yaml", DEPENDENCIES).versions == {"etcd": "3.6.5", "CoreDNS": "1.12.1", "pause": "3.10"}


def test_a_kep_is_numbered_by_its_folder_and_loses_its_placeholders():
    (kep,) = read("enhancements/keps.json", KEPS).keps
    assert (kep.number, kep.milestones, kep.gates) == (4242, {"alpha": 30}, ("Toys",))


def test_a_calendar_keeps_an_unquoted_version_whole():
    (cycle,) = read("calendars/keda.md", CALENDAR).lines
    assert (cycle.name, cycle.end_of_life, cycle.extended_end) == ("1.30", date(2026, 7, 1), None)
    assert cycle.kubernetes == (29, 32)


@pytest.mark.parametrize("name", NAMES)
def test_the_way_a_file_was_saved_changes_nothing(name):
    text = later_file(name)
    for saved in (text.replace("\n", "\r\n").encode("utf-8-sig"), text.encode("utf-16")):
        assert parse_file(name, saved) == read(name, text)


@pytest.mark.parametrize("name", NAMES)
def test_a_reading_can_be_stored(name):
    reading = read(name, later_file(name))
    assert unpack(pack(reading), ParsedFile) == reading


@pytest.mark.parametrize("name", NAMES)
def test_no_cut_makes_anything_look_removed(name):
    text = later_file(name)
    whole, guard = read(name, text), file_named(name).source.guard
    for end in [place for place, character in enumerate(text) if character in "\n},"]:
        with suppress(Unreadable):
            assert guard(whole, read(name, text[:end]))[0] == whole, text[:end]


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.sampled_from(NAMES), st.integers(0, 900), st.integers(0, 40), st.text('<>/"{}[]:-#`\n td', max_size=6))
def test_a_damaged_file_is_read_or_refused(name, start, length, junk):
    text = later_file(name)
    start %= len(text)
    with suppress(Unreadable):
        assert type(read(name, text[:start] + junk + text[start + length :])) is type(read(name, text))
