"""Invented pages of other projects' upgrade notes, in their formats."""

from bot.catalog.build import build_catalog
from bot.sources.table import parse_file

STEP = "addons/cert-manager/upgrading/upgrading-{}-{}.md"
KARPENTER_NAME, ETCD_NAME = "addons/karpenter/upgrade-guide.md", "addons/etcd/CHANGELOG-3.6.md"
EKS_NAME, ARGO_NAME = "providers/eks/kubernetes-versions-standard.adoc", "addons/argo-cd/upgrading/2.14-3.0.md"


def step_page(version, *items):
    return (
        f"---\ntitle: Upgrading to v{version}\n---\n\nRead these notes about breaking changes in {version}:\n\n"
        + "".join(f"1. {item}\n\n" for item in items)
        + "## Next Steps\n\nThen follow the [regular upgrade process](../up.md).\n"
    )


def calendar(*lines):
    rows = "".join(f'  - releaseCycle: "{line}"\n    releaseDate: 2025-01-01\n    eol: false\n' for line in lines)
    return f"---\ntitle: A project\nreleases:\n{rows}---\n"


ARGO = """# v2.14 to 3.0

## Added Healthchecks

* example.com/Kite

## Breaking Changes

<!-- Put what breaks here. -->

### Logs need their own `permission`

Viewers can no longer read logs. See [roles](../roles.md#logs).

#### Detection

```yaml
# Not a heading
logs.enforce: false
```

## API Changes
"""

_WARNING = '{{% alert title="Warning" color="warning" %}}\n`1.1.0` drops the old API.\n**Do not** upgrade blindly.\n'
KARPENTER = f"""---
title: "Upgrade Guide"
---

#### Before you start

- Take a backup

### Upgrading to `1.3.0`+

{_WARNING}
`1.3.2` leaks nodes. Please do not upgrade to it.
{{{{% /alert %}}}}

* This version adds [kites]({{{{<ref "../kites.md">}}}}).

Full Changelog:
* https://example.com/1.3.0

### Upgrading to `1.2.0`+

{_WARNING}{{{{% /alert %}}}}

* No breaking changes 🎉

### Upgrading to `1.1.0`+

{_WARNING}{{{{% /alert %}}}}

* The `karpenter_kites_total` metric has been renamed.
"""

ETCD = """## v3.6.2 (TBC)

### etcd server

- Fix [a fault that is yet to ship](https://example.com/3).

---

## v3.6.1 (2025-06-06)

### etcd server

- Fix [lost leases after a restore](https://example.com/2).

### Dependencies

- Compile binaries using go 1.99.

## v3.6.0 (2025-05-15)

## v3.6.0-rc.0 (2025-02-13)

### Breaking Changes

- Peers serve no clients.
- [Removed all deprecated trial flags](https://example.com/1)

#### Flags Removed

- The following flags have been removed:

  - `--enable-kites`
  - `--relay`
"""

EKS = """= Release notes

[#kubernetes-1-41]
== Kubernetes 1.41

Kubernetes `1.41` is now available in Amazon EKS.

[IMPORTANT]
====
* {aws} is not releasing a Kite Linux image for Kubernetes 1.41.
** Move to link:https://example.com/glider[Glider Linux]. Learn how to <<glider>>.
** For more information, see <<kite-faq>>.
====

* *Faster Masts (Beta):* Masts rise sooner.

=== Guest access changes

Guest access is restricted to these paths:

* `/healthz`

[NOTE]
====
Other requests get a `401`.
====
"""

PAGES = {ARGO_NAME: ARGO, KARPENTER_NAME: KARPENTER, ETCD_NAME: ETCD, EKS_NAME: EKS}


def read(name, text):
    return parse_file(name, text.encode())


def notes_catalog(pages):
    return build_catalog(read(name, text) for name, text in pages.items())
