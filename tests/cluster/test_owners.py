from bot.cluster.owners import Owners
from tests.cluster.objects import owned_by, thing, workload

KINDS_READ = {("apps/v1", "Deployment"), ("apps/v1", "ReplicaSet"), ("apps/v1", "StatefulSet"), ("batch/v1", "Job")}


def names(*items):
    owners = Owners()
    return [owners.reported_name(item["apiVersion"], item["kind"], item, KINDS_READ) for item in items]


def pod(owner_kind, owner, api_version="apps/v1", **fields):
    return thing("v1", "Pod", "a/pod", owned_by(api_version, owner_kind, owner), **fields)


def test_an_old_revision_counts_while_it_has_replicas_or_pods():
    by_web = owned_by("apps/v1", "Deployment", "web")
    stuck, scaled_down = workload("a/web-1", "ReplicaSet", by_web, 3), workload("a/web-0", "ReplicaSet", by_web, 0)
    web = "Deployment a/web"
    assert names(workload("a/web"), stuck, scaled_down, pod("ReplicaSet", "web-0")) == [web, web, None, web]


def test_a_stateful_sets_pods_count_too():
    assert names(workload("a/db", "StatefulSet"), pod("StatefulSet", "db")) == ["StatefulSet a/db"] * 2


def test_a_pod_whose_owner_is_gone_goes_by_its_own_name():
    assert names(workload("other/gone", "ReplicaSet"), pod("ReplicaSet", "gone"))[1] == "Pod a/pod"
    assert names(pod("StatefulSet", "db", "apps.example.com/v1")) == ["StatefulSet a/db"]


def test_what_has_ended_does_not_count():
    failed = {"conditions": [{"type": "Failed", "status": "True"}]}
    job = thing("batch/v1", "Job", "a/nightly-1", owned_by("batch/v1", "CronJob", "nightly"), status=failed)
    leaving = thing("v1", "Pod", "a/pod", {"deletionTimestamp": "2030-01-01T00:00:00Z"})
    assert names(job, pod("Job", "nightly-1", "batch/v1", status={"phase": "Failed"}), leaving) == [None] * 3
