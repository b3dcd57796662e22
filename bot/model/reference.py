"""What upstream's generated references say of each minor, and the features that its KEPs plan.

A reference is kept as it reads, even where it is known to be wrong.
"""

from msgspec import Struct


class Field(Struct, frozen=True, omit_defaults=True, gc=False):
    type: str = ""  # The key in `types` of its value, or of its list's or map's items; empty if those have no fields.
    shape: str = ""  # "list", "map", or empty for a single value.
    default: str | None = None  # As a configuration page words it, unquoted. The API spec gives none.
    deprecated: str = ""  # Upstream's words, from the sentence that says so.


Types = dict[str, dict[str, Field]]  # Each type's fields. Types may refer to themselves.


class Kind(Struct, frozen=True, omit_defaults=True, gc=False):
    api_version: str
    kind: str
    resource: str  # As RBAC names it. A kind that is only a subresource's body has one such as `pods/eviction`.
    type: str = ""  # Its key in `types`.
    deprecated: str = ""


class ApiSpec(Struct, frozen=True, tag=True):
    minor: int
    kinds: tuple[Kind, ...]  # Alphas and betas too, whether or not they are on by default.
    types: Types
    url: str = ""
    descriptions: dict[str, str] = {}  # For search: what each field is for, if its name alone tells which it is.


class ConfigPage(Struct, frozen=True, tag=True):
    minor: int
    component: str
    api_version: str
    kinds: tuple[str, ...]  # Each is a key in `types`.
    types: Types
    url: str = ""


class Flag(Struct, frozen=True, omit_defaults=True, gc=False):
    type: str = ""  # Empty for a boolean.
    default: str | None = None  # Unquoted. Pages leave out a default that is zero, false or empty.
    deprecated: str = ""


class PageGate(Struct, frozen=True, array_like=True, gc=False):
    stage: str  # Alpha or Beta.
    default: bool


class FlagPage(Struct, frozen=True, tag=True):
    minor: int
    component: str
    flags: dict[str, Flag]  # By `--name`, with dashes for underscores, as the programs take either.
    gates: dict[str, PageGate] = {}  # From the text of `--feature-gates`, which omits GA and deprecated gates.
    url: str = ""


class Metric(Struct, frozen=True, omit_defaults=True, gc=False):
    type: str = ""  # Counter, Gauge, Histogram, TimingRatioHistogram, Summary or Custom.
    deprecated_in: int | None = None
    deprecated: str = ""  # Its help, if that or the page calls it deprecated. It may name a successor.

    @property
    def suffixes(self) -> tuple[str, ...]:
        """Those of its series, which the page does not list."""
        if self.type.endswith("Histogram"):
            return "_bucket", "_sum", "_count"
        return ("_sum", "_count") if self.type == "Summary" else ()


class MetricsPage(Struct, frozen=True, tag=True):
    minor: int
    metrics: dict[str, Metric]
    calls_itself: int | None = None  # A later minor if it was generated from the development branch.
    url: str = ""


class Dependencies(Struct, frozen=True, tag=True):
    """As at the head of the minor's branch, so as of its newest patch."""

    minor: int
    versions: dict[str, str]  # Of etcd, CoreDNS, pause, CNI plugins, crictl and Go, without a `v`.
    url: str = ""


ReferenceFile = ApiSpec | ConfigPage | FlagPage | MetricsPage | Dependencies


class Reference(Struct, frozen=True, omit_defaults=True):
    """Any part may be missing, which means "not checked" and never "removed"."""

    minor: int
    api: ApiSpec | None = None
    flags: dict[str, FlagPage] = {}  # By component.
    configs: dict[str, ConfigPage] = {}  # By component.
    metrics: MetricsPage | None = None
    dependencies: Dependencies | None = None


class Kep(Struct, frozen=True, omit_defaults=True, gc=False):
    """A Kubernetes Enhancement Proposal."""

    number: int
    title: str
    url: str
    sig: str = ""  # Upstream's label without `sig-`: `api-machinery`.
    status: str = ""  # provisional, implementable, implemented, deferred, rejected, withdrawn or replaced, as a rule.
    stage: str = ""  # The one that it was last worked towards.
    latest: int | None = None  # The minor in which it was.
    milestones: dict[str, int] = {}  # The minor planned for alpha, beta, stable, deprecated, disabled and removed.
    gates: tuple[str, ...] = ()


class KepList(Struct, frozen=True, tag=True):
    keps: tuple[Kep, ...]  # By number, each number once.


class Feature(Struct, frozen=True, omit_defaults=True):
    """A feature gate, joined with the KEPs that plan it and the notes that name it."""

    gate: str  # Empty for a KEP that names no gate which ever shipped.
    keps: tuple[Kep, ...] = ()  # The one that is most about it comes first.
    note_ids: tuple[str, ...] = ()  # Of all the changes that name its gate or its KEP, oldest first.
    shares_kep: bool = False  # It is a lesser gate of a KEP whose title is about another gate.

    @property
    def title(self) -> str:
        return self.keps[0].title if self.keps and not self.shares_kep else ""

    @property
    def name(self) -> str:
        return self.gate or f"KEP-{self.keps[0].number}"

    def __hash__(self) -> int:
        return hash(self.name)
