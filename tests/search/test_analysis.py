import pytest

from bot.search.terms import Analyzer, whole_terms


@pytest.mark.parametrize(
    ("token", "parts"),
    [
        ("--drain-grace", "drain grace"),
        ("spec.externalIPs", "spec external ips"),
        ("CSIMigrationAWS", "csi migration aws"),
        ("KMSv2", "kms v2"),
        ("cgroupv1", "cgroup v1"),
        ("gRPC", "grpc"),
        ("batch/v1beta1", "batch v1beta1"),
        ("v1.22.3", "1.22.3"),
        ("CVE-2030-1234", "cve-2030-1234"),
    ],
)
def test_tokens_are_split_into_parts(token, parts):
    assert " ".join(Analyzer({}).word(token).parts) == parts


def test_lower_case_is_split_as_the_notes_split_it():
    analyzer = Analyzer.learn({"StatefulSet": 5, "statefulset": 9, "NameSpace": 1, "namespace": 50})
    assert analyzer.word("statefulsets").stems == analyzer.word("StatefulSet").stems == ("state", "set")
    assert analyzer.word("NameSpace").parts == analyzer.word("namespace").parts == ("namespace",)


def test_every_spelling_of_a_name_has_the_same_parts():
    analyzer = Analyzer.learn({"LampRelist": 3, "re-lists": 3})
    assert len({analyzer.word(name).stems for name in ("LampRelist", "lamprelist", "--lampr-elist")}) == 1


def test_an_acronym_meets_its_plural():
    assert Analyzer({}).word("PVCs").stems == Analyzer({}).word("pvc").stems


def test_a_path_is_found_by_its_ends():
    assert whole_terms(Analyzer({}).word("pod.spec.hostName")) == {"=podspechostname", "=spechostname", "=hostname"}
