"""Invented pages in the formats of the projects' own, by their names in the mirror."""

from bot.sources.table import file_named

PAGES = {
    "addons/argo-cd/tested/{line}.md": """
| Argo CD version | Kubernetes versions |
|---|---|
| {line} | v1.42, v1.41, v1.39 |
| 0.1 | v1.20 |
""",
    "addons/calico/{line}/system-requirements.mdx": """
We test $[prodname] $[version] against the following Kubernetes versions. Others may work.

- v1.40
* 1.41

It will not work
on Kubernetes v1.25 or below.
""",
    "addons/cert-manager/releases.md": """
| Release | End of Life | [Supported Kubernetes / OpenShift Versions][s] | Tested Kubernetes Versions |
|:-:|:-:|:-:|:-:|
| [2.4][] | Release of 2.6 | 1.40 → 1.43 / 4.30 → 4.33 | 1.41 → 1.43 |
| [2.3][] | Release of 2.5 | 1.40 → 1.42 / 4.30 → 4.32 | 1.40 → 1.42 |
| 2.5 | Release of 2.7 | TBD | TBD |

| Release | Vendor | End of Life |
|---|---|---|
| 2.1 LTS | Toys Ltd | Feb 03 2030 |

| Release | EOL | Compatible Kubernetes versions | Compatible OpenShift versions |
|---|---|---|---|
| [2.2][] | Jan 08, 2026 | 1.38 → 1.41 | 4.28 → 4.31 |
| [2.1 LTS][] | July 1, 2025 | 1.36 → 1.40 | 4.26 → 4.30 |

[2.4]: https://example.com/2.4
""",
    "addons/cilium/{line}/compatibility.rst": """
+-------------+--------------+
| k8s Version | Policy API   |
+-------------+--------------+
| 1.39, 1.40, | ``toys/v1``  |
| 1.41        | has 1.99     |
+-------------+--------------+
""",
    "addons/cluster-autoscaler/README.md": """
| Kubernetes Version | CA Version | Chart Version |
|---|---|---|
| 1.39.x | 1.39.x |9.9.0+|
| 1.6.X | 0.5.X, 0.6.X<sup>*</sup> | |

For example:

| Kubernetes Version | CA Version |
|---|---|
| 1.100.0 | 1.100.1 |
""",
    "addons/containerd/RELEASES.md": """
| Kubernetes Version | containerd Version | CRI Version |
|---|---|---|
| 1.40 | 3.0.2+, 2.9.4+ | v1 |
| 1.41 | 3.1.0+, 2.9.8+ | v1 |
| 1.42 | 3.2.0+, 3.1.0+ | v1 |

| Containerd Version | Kubernetes Version |
|---|---|
| v1.1 | 1.10+ |
""",
    "addons/external-dns/README.md": """
| ExternalDNS | ≤ 0.3.x | ≥ 0.4.x and ≤ 0.7.x | ≥ 0.8.x |
|---|:-:|:-:|:-:|
| Kubernetes ≤ 1.30 | :white_check_mark: | :x: | :x: |
| Kubernetes 1.31 and 1.32 | :white_check_mark: | :white_check_mark: | :x: |
| Kubernetes ≥ 1.33 and ≤ 1.40 | :x: | :white_check_mark: | :white_check_mark: |
| Kubernetes ≥ 1.41 | :x: | :x: | :white_check_mark: |
""",
    "addons/external-secrets/stability-support.md": """
| ESO Version | Kubernetes Version | End of Life |
|---|---|---|
| 3.1 | 1.41-1.42 | Release of 3.2 |
| 3.0.x | 1.30 → 1.40 | February 1, 2026 |
""",
    "addons/ingress-nginx/README.md": """
| Supported | Ingress-NGINX version | k8s supported version | Nginx Version | Helm Chart Version |
|:-:|---|---|---|---|
| 🔄 | **v2.1.1** | 1.41, 1.40 | 1.27.1† | 5.1.1 |
| | v2.1.0 | 1.40 | 1.27.1 | 5.1.0 |
| | v2.1.0-beta.0 | 1.42 | 1.27.1 | 5.1.0-beta.0 |
| | v2.0.4 | 1.39, 1.38 | 1.25.1 | 5.0.* |
""",
    "addons/karpenter/compatibility.yaml": """
compatibility:
  - {{appVersion: 2.0.x, minK8sVersion: 1.30, maxK8sVersion: 1.40}}
  - {{appVersion: 2.0.5, minK8sVersion: 1.30, maxK8sVersion: 1.41}}
  - {{appVersion: 2.10.x, minK8sVersion: 1.40, maxK8sVersion: 1.42}}
  - {{appVersion: 2.10.x, minK8sVersion: 1.40, maxK8sVersion: 1.42}}
""",
    "addons/metrics-server/README.md": """
Metrics Server | API | Supported Kubernetes version
---|---|---
2.1.x | `toys/v1` | 1.41+
2.0.x | `toys/v1` | *1.8+
1.9.x | `toys/v1` | 1.8-1.21
""",
    "addons/velero/README.md": """
| Velero version | Expected Kubernetes version compatibility | Tested on Kubernetes version |
|---|---|---|
| 1.30 | 1.30-latest | 1.39.7, 1.40.1, and 1.41.0 |
""",
}


def chart_index(chart, versions):
    """`versions` has the program's version by the chart's."""
    entries = "".join(
        f"  - annotations:\n      changes: |\n        version: 0.0.1\n    appVersion: {program}\n"
        f"    dependencies:\n    - name: {chart}\n      version: 0.0.2\n    name: {chart}\n    version: {version}\n"
        for version, program in versions.items()
    )
    other = "  - appVersion: 0.0.3\n    version: 7.0.0\n"
    return f"apiVersion: v1\nentries:\n  before:\n{other}  {chart}:\n{entries}  later:\n{other}"


def project_file(name):
    file = file_named(name)
    if name.startswith("charts/"):
        return chart_index(file.source.project.chart.names[0], {"7.1.1": "v0.8.1", "7.1.0": "0.8.0", "7.0.0": "0.7.2"})
    return PAGES[file.source.name].format(line=file.line)
