from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.errors import Unreadable
from bot.model.lifecycle import Replacement
from bot.sources.deprecation_guide import read_guide

GUIDE = """\
## Removals

### v1.41

#### Toys {#toys-v141}

The **toys.k8s.io/v1beta1** and **extensions/v1beta1** API versions of Kite,
and YoYo are no longer served as of v1.41.

* Migrate to **toys.k8s.io/v1**, available since v1.40, or **toys.k8s.io/v1beta2**, available since v1.37.
* In **toys.k8s.io/v1**, `spec.string` is removed
### v1.38

#### Tools {#tools-v138}

The **tools.k8s.io/v1beta1** API version of APIHammer and Saw will no longer be served in v1.38.

* Migrate to **tools.k8s.io/v1**
  * APIHammer is available in **tools.k8s.io/v1** since v1.35.
  * Saw is available in **tools.k8s.io/v1** v1.31

#### Moat

Moat in the **policy/v1beta1** API version is no longer served as of v1.38.

Migrate to [a Drawbridge](/docs/drawbridge/)
or a wall. Both are described elsewhere.

## Advice

#### Example

The **example.io/v1** API version of Sample is no longer served here.
"""


def rows():
    return {(removal.api_version, removal.kind): removal for removal in read_guide(GUIDE).removals}


def test_every_version_of_every_kind_is_a_row():
    assert {key: removal.removed_in for key, removal in rows().items()} == {
        ("toys.k8s.io/v1beta1", "Kite"): 41,
        ("toys.k8s.io/v1beta1", "YoYo"): 41,
        ("extensions/v1beta1", "Kite"): 41,
        ("extensions/v1beta1", "YoYo"): 41,
        ("tools.k8s.io/v1beta1", "APIHammer"): 38,
        ("tools.k8s.io/v1beta1", "Saw"): 38,
        ("policy/v1beta1", "Moat"): 38,
    }


def test_replacements_carry_the_minor_that_first_serves_them():
    kite = rows()["extensions/v1beta1", "Kite"]
    assert kite.replacements == (Replacement("toys.k8s.io/v1", 40), Replacement("toys.k8s.io/v1beta2", 37))
    assert kite.url.endswith("/deprecation-guide/#toys-v141")
    assert rows()["tools.k8s.io/v1beta1", "Saw"].replacements == (Replacement("tools.k8s.io/v1", 31),)


def test_a_kind_with_no_successor_has_advice():
    moat = rows()["policy/v1beta1", "Moat"]
    assert (moat.replacements, moat.advice) == ((), "Migrate to a Drawbridge or a wall")


def test_a_page_with_no_removals_is_refused():
    with pytest.raises(Unreadable, match="names no removed APIs"):
        read_guide("# 404\n\nNothing is here.")


@given(st.integers(0, len(GUIDE)), st.text("#*[]() \nv1./", max_size=6))
def test_damage_is_read_or_refused(position, junk):
    with suppress(Unreadable):
        assert all(row.kind and row.api_version for row in read_guide(GUIDE[:position] + junk).removals)


def test_the_real_guide(mirror):
    removals = read_guide((mirror / "website/deprecation-guide.md").read_text()).removals
    assert len(removals) >= 50
    assert [(row.kind, row.removed_in) for row in removals if not row.replacements] == [("PodSecurityPolicy", 25)]
