import pytest
from kubernetes import client, watch

CONTAINERS = [{"name": "main", "image": "example.test/app:1"}]


def test_an_hourly_cron_job_runs_24_times_a_day(cluster):
    batch = client.BatchV1Api(cluster.api)
    job = {"spec": {"template": {"spec": {"restartPolicy": "Never", "containers": CONTAINERS}}}}
    spec = {"schedule": "30 * * * *", "successfulJobsHistoryLimit": 100, "jobTemplate": job}
    batch.create_namespaced_cron_job("default", {"metadata": {"name": "report"}, "spec": spec})

    cluster.advance("24h")

    assert [job.status.succeeded for job in batch.list_namespaced_job("default").items] == [1] * 24


def test_a_pod_starts_once_an_injected_error_has_passed(cluster):
    core = client.CoreV1Api(cluster.api)
    pod = {"metadata": {"name": "web"}, "spec": {"containers": CONTAINERS}}
    cluster.inject(verb="create", resource="pods", error=500, times=1)

    with pytest.raises(client.ApiException) as refusal:
        core.create_namespaced_pod("default", pod)
    assert refusal.value.status == 500

    core.create_namespaced_pod("default", pod)
    events = watch.Watch().stream(core.list_namespaced_pod, "default", timeout_seconds=60)
    assert any(event["object"].status.phase == "Running" for event in events)
