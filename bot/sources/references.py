"""Reads a minor's generated references.

They are its API spec, its `dependencies.yaml`, and the website's pages of flags, configuration fields and metrics,
which are HTML within Markdown.
"""

import re
from collections import defaultdict

from msgspec import Struct, field
from selectolax.lexbor import LexborHTMLParser, LexborNode

from bot.errors import Unreadable
from bot.model.reference import (
    ApiSpec,
    ConfigPage,
    Dependencies,
    Field,
    Flag,
    FlagPage,
    Kind,
    Metric,
    MetricsPage,
    PageGate,
    Types,
)
from bot.model.version import MINOR_PATTERN, first_minor_in, minor_name
from bot.sources.formats import deprecation, load_json, load_yaml, mappings, scalar

_Rows = list[tuple[LexborNode, LexborNode]]

_FLAG = re.compile(r"(?:-\w, )?(--\w[\w.-]*)>?(.*)", re.S)
_GATE = re.compile(r"([A-Za-z][A-Za-z0-9]*) ?= ?true\|false ?\( ?(ALPHA|BETA)[ -]*default ?= ?(true|false)", re.I)
_PACKAGE = re.compile(r"^package: *(\S+)", re.M)
_SECTION = re.compile(r"^## `(\w+)`\s*\{#([\w-]+)\}", re.M)
_DEFAULT = re.compile(r"\bDefaults?:\s*(.+?)\s*(?:\n\n|\n(?:Note|Deprecated)\b|\Z)", re.S)
_REMARK = re.compile(r" \([a-z ]+\)$")  # `0 (disabled)`.
_SENTENCE_END = re.compile(r"(?<=\.)\s+|\n+")
_FEW_FIELDS = 2
_METRIC = re.compile(r"[a-zA-Z_:][a-zA-Z0-9_:]*")
_OWN_MINOR = re.compile(rf"^## Metrics \({MINOR_PATTERN}", re.M)

# The file also has `etcd-image` and `coredns-kube-up`, but kubeadm does not install those.
_DEPENDENCY_ENTRIES = {"etcd": "etcd", "CoreDNS": "coredns-kubeadm", "CNI plugins": "cni", "crictl": "crictl"}
_PAUSE = "registry.k8s.io/pause"


class _GroupVersionKind(Struct, frozen=True):
    group: str
    version: str
    kind: str


class _Schema(Struct):
    description: str = ""
    ref: str = field(default="", name="$ref")
    items: "_Schema | None" = None
    values: "_Schema | bool | None" = field(default=None, name="additionalProperties")
    properties: "dict[str, _Schema]" = {}
    kinds: list[_GroupVersionKind] = field(default=[], name="x-kubernetes-group-version-kind")


class _Operation(Struct):
    kind: _GroupVersionKind | None = field(default=None, name="x-kubernetes-group-version-kind")


class _Path(Struct):
    get: _Operation | None = None
    post: _Operation | None = None


class _Spec(Struct):
    definitions: dict[str, _Schema]
    paths: dict[str, _Path]


def read_api_spec(text: str, minor: int) -> ApiSpec:
    """A kind is one that a path serves: the definitions also hold lists and options, under every API version."""
    spec = load_json(text, _Spec, "an API spec")
    defined = {gvk: name for name, schema in spec.definitions.items() for gvk in schema.kinds}
    resources: dict[_GroupVersionKind, str] = {}
    for path, methods in sorted(spec.paths.items()):
        operation = methods.post or methods.get
        if operation and (gvk := operation.kind) and gvk in defined and "/watch/" not in path:
            resource = _resource(path)
            resources[gvk] = min(resources.get(gvk, resource), resource, key=lambda name: "/" in name)
    if not resources:
        raise Unreadable("it serves no API kind")
    kinds = [
        Kind(
            f"{gvk.group}/{gvk.version}".lstrip("/"), gvk.kind, resource, _type_key(defined[gvk]),
            deprecation(spec.definitions[defined[gvk]].description),
        )
        for gvk, resource in resources.items()
    ]  # fmt: skip
    schemas = {_type_key(name): schema for name, schema in spec.definitions.items() if schema.properties}
    types = {
        name: {key: _field(value, schemas) for key, value in schema.properties.items()}
        for name, schema in schemas.items()
    }
    url = f"https://github.com/kubernetes/kubernetes/blob/release-{minor_name(minor)}/api/openapi-spec/swagger.json"
    return ApiSpec(minor, tuple(kinds), _reachable(types, kinds), url, _descriptions(schemas))


def _descriptions(schemas: dict[str, _Schema]) -> dict[str, str]:
    """What each field is for, if it has a name of several words and one meaning, as `resizePolicy` has."""
    meanings: defaultdict[str, set[str]] = defaultdict(set)
    for schema in schemas.values():
        for name, value in schema.properties.items():
            if not name.islower() and not deprecation(value.description):
                meanings[name].add(_description(value, schemas))
    return {name: texts.pop() for name, texts in meanings.items() if len(texts) == 1}


def _description(schema: _Schema, schemas: dict[str, _Schema]) -> str:
    """Its first sentence. If its value has only a few fields, the first two sentences on each say more."""
    sentences = _SENTENCE_END.split(schema.description, maxsplit=1)[:1]
    value = schemas.get(_type_key((schema.items or schema).ref))
    if value and len(value.properties) <= _FEW_FIELDS:
        for inner in value.properties.values():
            sentences += _SENTENCE_END.split(inner.description, maxsplit=2)[:2]
    return " ".join(sentences)


def _resource(path: str) -> str:
    """Such as `pods` or `pods/eviction`."""
    root, *steps = path.replace("/namespaces/{namespace}", "").strip("/").split("/")
    after_api_version = steps[2:] if root == "apis" else steps[1:]
    return "/".join(step for step in after_api_version if not step.startswith("{"))


def _type_key(name: str) -> str:
    """Shortens a definition's name or reference to its last three parts, such as `core.v1.Pod`."""
    return ".".join(name.rpartition("/")[2].split(".")[-3:])


def _field(schema: _Schema, schemas: dict[str, _Schema]) -> Field:
    shape, value = "", schema
    if schema.items:
        shape, value = "list", schema.items
    elif isinstance(schema.values, _Schema):
        shape, value = "map", schema.values
    key = _type_key(value.ref) if value.ref else ""
    return Field(key if key in schemas else "", shape, None, deprecation(schema.description))


def _reachable(types: Types, kinds: list[Kind]) -> Types:
    found, waiting = set(), [kind.type for kind in kinds]
    while waiting:
        if (name := waiting.pop()) in types and name not in found:
            found.add(name)
            waiting += (each.type for each in types[name].values() if each.type)
    return {name: fields for name, fields in types.items() if name in found}


def read_flags(text: str, minor: int, component: str) -> FlagPage:
    flags, gates = {}, {}
    cells = _html(text, "table").css("td")
    heads = [(place, cell) for place, cell in enumerate(cells) if cell.attributes.get("colspan") == "2"]
    for place, head in heads:
        usage, has_default, default = head.text().partition("Default:")
        if not (named := _FLAG.match(usage.strip())):
            continue
        # The cell after an empty one. Pages that were kept by hand do not close or open every row.
        following = [cell for cell in cells[place + 1 : place + 3] if "colspan" not in cell.attributes]
        description = " ".join(" ".join(_text(cell) for cell in following).split())
        name = named[1].replace("_", "-")
        flags[name] = Flag(named[2].strip(), _unquoted(default) if has_default else None, deprecation(description))
        if name == "--feature-gates":
            gates = {
                gate: PageGate(stage.capitalize(), on.lower() == "true")
                for gate, stage, on in _GATE.findall(description)
                if gate not in ("AllAlpha", "AllBeta")  # Switches for whole stages.
            }
    if not flags:
        raise Unreadable("it lists no flag")
    return FlagPage(minor, component, flags, gates, _url(minor, f"command-line-tools-reference/{component}"))


def read_config(text: str, minor: int, component: str) -> ConfigPage:
    head, *parts = _SECTION.split(text)
    sections = list(zip(parts[::3], parts[1::3], parts[2::3], strict=True))
    tables = {name: _rows(body) for name, _, body in sections if "<table" in body}
    anchors = {f"#{anchor}": name for name, anchor, _ in sections if name in tables}
    package = _PACKAGE.search(head)
    kinds = tuple(re.findall(r"^- \[(\w+)\]\(#", head, re.M))
    if not package or not kinds:
        raise Unreadable("it describes no kind of configuration")
    if {*kinds} - {*tables}:
        raise Unreadable("it is cut off: it lists a kind that it does not describe")
    types: Types = {name: _fields(name, tables, anchors, ()) for name in tables}
    page = f"config-api/{component}-config.{package[1].rpartition('/')[2]}"
    return ConfigPage(minor, component, package[1], kinds, types, _url(minor, page))


def _fields(name: str, tables: dict[str, _Rows], anchors: dict[str, str], within: tuple[str, ...]) -> dict[str, Field]:
    """Reads one type's table. As a closure it would form a cycle, and the sync's child collects no garbage."""
    found: dict[str, Field] = {}
    for left, right in tables[name]:
        codes = [code.text().strip() for code in left.css("code")]
        key, spelled = codes[0], codes[-1]
        link, description = left.css_first("a"), _text(right)
        inner = anchors.get(link.attributes.get("href") or "", "") if link else ""
        if "are embedded into this type" in description:
            found |= _fields(inner, tables, anchors, (*within, name)) if inner and inner not in within else {}
            continue
        shape = "list" if spelled.startswith("[]") else "map" if spelled.startswith("map[") else ""
        default = _DEFAULT.search(description)
        value = _unquoted(_REMARK.sub("", default[1])) if default else None
        found[key] = Field(inner, shape, value, deprecation(description).partition(" Default:")[0])
    return found


def read_metrics(text: str, minor: int) -> MetricsPage:
    """A metric is a table's row on older pages, and a `div` on newer ones."""
    metrics: dict[str, Metric] = {}
    for entry in _html(text, "table" if "<table" in text else "div").css(".metric"):
        name = _part(entry, ".metric_name")
        if not _METRIC.fullmatch(name):
            continue
        since = first_minor_in(_part(entry, ".metric_deprecated_version"))
        about = _part(entry, ".metric_help, .metric_description")
        is_deprecated = since or deprecation(about) or about.lower().startswith(("(deprecated", "deprecated"))
        metrics.setdefault(name, Metric(_part(entry, ".metric_type"), since, about if is_deprecated else ""))
    if not metrics:
        raise Unreadable("it lists no metric")
    own = _OWN_MINOR.search(text)
    return MetricsPage(minor, metrics, int(own[1]) if own else None, _url(minor, "instrumentation/metrics"))


def _html(text: str, tag: str) -> LexborHTMLParser:
    """Refuses a page that is cut off. The parser would accept it, and all that is missing would seem removed."""
    if text.count(f"<{tag}") > text.count(f"</{tag}>"):
        raise Unreadable(f"it is cut off: a {tag} is not closed")
    return LexborHTMLParser(text)


def _rows(body: str) -> _Rows:
    rows = [row.css("td") for row in _html(body, "table").css("tr")]
    return [(cells[0], cells[1]) for cells in rows if len(cells) > 1 and cells[0].css_first("code")]


def _text(cell: LexborNode) -> str:
    """The cell's text, with a newline after each paragraph and line break."""
    for paragraph in cell.css("p"):
        paragraph.insert_after("\n")
    for line_break in cell.css("br"):
        line_break.insert_after("\n")
    return cell.text()


def _part(entry: LexborNode, selector: str) -> str:
    node = entry.css_first(selector)
    return " ".join(node.text().split()) if node else ""


def _unquoted(value: str) -> str:
    value = " ".join(value.split())
    return value[1:-1] if value.count('"') == 2 and value[0] == value[-1] == '"' else value


def _url(minor: int, page: str) -> str:
    return f"https://github.com/kubernetes/website/blob/release-{minor_name(minor)}/content/en/docs/reference/{page}.md"


def read_dependencies(text: str, minor: int) -> Dependencies:
    listed = {
        scalar(entry, "name"): scalar(entry, "version").removeprefix("v")
        for entry in mappings(load_yaml(text), "dependencies")
    }
    # The image is built before its dependents take it up, and they may name 3.10 for 3.10.1.
    built, used = listed.get(_PAUSE, ""), listed.get(f"{_PAUSE}: dependents", "")
    go = re.search(r"-go([0-9.]+)-", listed.get("registry.k8s.io/kube-cross: dependents", ""))
    found = {name: listed.get(entry) for name, entry in _DEPENDENCY_ENTRIES.items()} | {
        "pause": built if not used or built.startswith(f"{used}.") else used,
        "Go": go[1] if go else listed.get("golang: upstream version"),
    }
    versions = {name: version for name, version in found.items() if version}
    if not versions:
        raise Unreadable("it names none of etcd, CoreDNS and pause")
    url = f"https://github.com/kubernetes/kubernetes/blob/release-{minor_name(minor)}/build/dependencies.yaml"
    return Dependencies(minor, versions, url)
