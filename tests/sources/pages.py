"""Invented references, KEPs and calendars, in upstream's formats."""

import json

from bot.sources.table import file_named
from tests.project_notes import EKS, KARPENTER, step_page
from tests.sources.project_pages import project_file


def flag_page(*rows):
    """Each row is a flag's usage and its description."""
    cells = "".join(
        f'<tr>\n<td colspan="2">{usage}</td>\n</tr>\n<tr>\n<td></td><td><p>{about}</p></td>\n</tr>\n'
        for usage, about in rows
    )
    return f"---\ntitle: a program\n---\n\n<table>\n<tbody>\n{cells}</tbody>\n</table>\n"


def config_page(**types):
    """The first type is the kind. Each row is a field's name, its type and its description."""
    kind = next(iter(types))
    text = f"---\npackage: widget.config.k8s.io/v1beta1\n---\n\n## Resource Types\n\n- [{kind}](#{kind})\n\n"
    for name, rows in types.items():
        cells = "".join(
            f'<tr><td><code>{field}</code><br/>\n<a href="#{of.removeprefix("[]")}"><code>{of}</code></a></td>\n'
            f"<td><p>{about}</p></td></tr>\n"
            for field, of, about in rows
        )
        text += f"## `{name}`     {{#{name}}}\n\n<table>\n<tbody>\n{cells}</tbody>\n</table>\n\n"
    return text


def metrics_page(minor, *metrics, table=False):
    """Each metric is its name, its type and the version that deprecated it."""
    outer, row, cell = ("table", "tr", "td") if table else ("div", "div", "div")
    parts = ("name", "type", "deprecated_version")
    entries = "".join(
        f'<{row} class="metric">'
        + "".join(f'<{cell} class="metric_{part}">{value}</{cell}>' for part, value in zip(parts, metric, strict=True))
        + f"</{row}>\n"
        for metric in metrics
    )
    return f"## Metrics (v1.{minor})\n\n<{outer}>\n{entries}</{outer}>\n"


def api_spec(*kinds):
    """All are in `toys.example/v1`, and have `spec.parts[].colour` and a deprecated `spec.size`."""
    paths, definitions = {}, {
        "io.toys.v1.Spec": {"properties": {
            "parts": {"items": {"$ref": "#/definitions/io.toys.v1.Part"}},
            "size": {"description": "How big. Deprecated: use parts."},
        }},
        "io.toys.v1.Part": {"properties": {"colour": {"description": "The value mauve is deprecated."}}},
    }  # fmt: skip
    for kind in (*kinds, "DeleteOptions"):
        gvk = {"group": "toys.example", "version": "v1", "kind": kind}
        spec = {"spec": {"$ref": "#/definitions/io.toys.v1.Spec"}}
        definitions[f"io.toys.v1.{kind}"] = {"properties": spec, "x-kubernetes-group-version-kind": [gvk]}
        if kind in kinds:
            path = f"/apis/toys.example/v1/namespaces/{{namespace}}/{kind.lower()}s"
            paths[path] = paths[f"{path}/{{name}}/status"] = {"get": {"x-kubernetes-group-version-kind": gvk}}
    return json.dumps({"definitions": definitions, "paths": paths})


DEPENDENCIES = """dependencies:
  - name: coredns-kube-up
    version: 1.0.0
  - name: coredns-kubeadm
    version: v1.12.1
  - name: etcd
    version: 3.6.5
  - name: registry.k8s.io/pause
    version: 3.10
"""
KEPS = json.dumps([{
    "name": "4242-toys", "title": "Toys", "kepNumber": "1", "owningSig": "sig-node", "status": "implementable",
    "milestone": {"alpha": "v1.30", "beta": "TBD"}, "featureGates": [{"name": "Toys"}, {"name": "n/a"}],
}])  # fmt: skip
CALENDAR = """---
title: Toy
releases:
  - releaseCycle: 1.30
    eol: 2026-07-01
    eoes: false
    supportedK8sVersions: 1.29 - 1.32
---

About it.
"""

# One for each of the sources that lookups do not wait for, by the end of its name.
LATER = {
    "swagger.json": api_spec("Kite", "Top", "Yoyo"),
    "dependencies.yaml": DEPENDENCIES,
    "metrics.md": metrics_page(99, ("spins_total", "Counter", "")),
    "keps.json": KEPS,
    "v1beta1.md": config_page(Widget=[("size", "int", "How big.")], Part=[("colour", "string", "Its colour.")]),
    "v1alpha1.md": config_page(Widget=[("size", "int", "How big.")]),
}


def later_file(name):
    if page := file_named(name).source.notes_page:
        return {"asciidoc": EKS, "by release": KARPENTER}.get(page.format) or step_page(page.line, "Keys rotate.")
    if name.startswith(("addons/", "charts/")):
        return project_file(name)
    if name.startswith("calendars/"):
        return CALENDAR
    return next((text for end, text in LATER.items() if name.endswith(end)), flag_page(("--size int", "How big.")))
