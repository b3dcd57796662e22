"""Checking manifests, against loading them with libyaml: `python -m benchmarks.check MIRROR`."""

import sys
from pathlib import Path

import yaml

from benchmarks.data import load_catalog
from benchmarks.timing import cpu_seconds
from bot.check.readers.files import File
from bot.check.report import check
from bot.model.catalog import Catalog
from bot.model.version import Version

_DEPLOYMENT = """\
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web-{n}
  namespace: team-{n}
  labels: {{app.kubernetes.io/name: web-{n}, app.kubernetes.io/managed-by: Helm}}
spec:
  replicas: 3
  selector:
    matchLabels: {{app.kubernetes.io/name: web-{n}}}
  template:
    metadata:
      labels: {{app.kubernetes.io/name: web-{n}}}
    spec:
      nodeSelector: {{kubernetes.io/os: linux}}
      containers:
      - name: web
        image: example.com/web:1.{n}
        args: [--port=8080, --log-file=/var/log/web-{n}.log]
        env:
        - name: DATABASE_URL
          value: postgres://db-{n}/web
        resources:
          requests: {{cpu: 100m, memory: 128Mi}}
"""
_SERVICE = """\
apiVersion: v1
kind: Service
metadata:
  name: web-{n}
spec:
  selector: {{app.kubernetes.io/name: web-{n}}}
  ports:
  - {{name: http, port: 80, targetPort: 8080}}
"""
_CONFIG_MAP = """\
apiVersion: v1
kind: ConfigMap
metadata:
  name: web-{n}
data:
  start.sh: |
    set -eu
    exec /usr/bin/web --config=/etc/web/{n}.toml
"""
_BUDGET = """\
apiVersion: policy/v1beta1
kind: PodDisruptionBudget
metadata:
  name: web-{n}
spec:
  minAvailable: 1
"""
_TEMPLATES = (_DEPLOYMENT, _SERVICE, _DEPLOYMENT, _CONFIG_MAP, _BUDGET)


def manifests(count: int) -> bytes:
    """One in five breaks in 1.25."""
    return "---\n".join(_TEMPLATES[n % len(_TEMPLATES)].format(n=n) for n in range(count)).encode()


def _measure(catalog: Catalog, count: int) -> None:
    content = manifests(count)
    start, target, files = Version(24), Version(25), [File("all.yaml", content)]
    breaks = check(catalog, start, target, files).count("breaks")
    assert breaks == count // len(_TEMPLATES), f"{breaks} findings"
    ours = cpu_seconds(lambda: check(catalog, start, target, files))
    libyaml = cpu_seconds(lambda: sum(1 for _ in yaml.load_all(content, yaml.CSafeLoader)))
    print(
        f"{count:>6,} manifests, {len(content) / 1e6:.1f} MB: check {ours:.2f} s ({ours / count * 1e6:.0f} µs each), "
        f"libyaml {libyaml:.2f} s, ratio {ours / libyaml:.2f}"
    )


def main(mirror: Path) -> None:
    catalog = load_catalog(mirror)
    for count in (1250, 5000, 20_000):
        _measure(catalog, count)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
