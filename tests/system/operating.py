"""Shorthand for the operator's routes."""

from prometheus_client.parser import text_string_to_metric_families

from tests.client import Client

TOKEN = "an-operator-token-for-these-tests-only"


def operator_of(http, token=TOKEN):
    return Client(http, {"api_key": token, "key_id": None, "org_id": None, "principal_id": None})


def scraped(admin):
    """Each sample's value, by its name and its labels' values."""
    families = text_string_to_metric_families(admin.get("/v1/system/metrics").text)
    return {
        (sample.name.removeprefix("claimgraph_"), *sample.labels.values()): sample.value
        for family in families
        for sample in family.samples
    }
