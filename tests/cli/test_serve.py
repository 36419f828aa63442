import re
import shlex
import socket
import subprocess
from pathlib import Path

from tests.client import Client, data, http_to
from tests.servers import serving_as_process


def printed_key(server):
    return dict(re.findall(r"^(org_id|principal_id|key_id|api_key) +(\S+)$", server.greeting, re.MULTILINE))


def test_the_owner_key_is_printed_once_and_not_by_a_start_that_fails(fresh_cli, empty_store):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "Cannot listen" in fresh_cli.refusal("serve", "--port", taken.getsockname()[1])
    with serving_as_process(empty_store) as first:
        key = printed_key(first)
    with serving_as_process(empty_store, "--workers", "2") as second, http_to(second.url) as http:
        assert printed_key(second) == {}
        assert data(Client(http, key).get("/v1/principal"))["organization_role"] == "root"


def test_the_first_start_prints_a_key_for_what_was_imported_before_it(fresh_cli, empty_store, tmp_path):
    (tmp_path / "table.csv").write_text("claim,evidence,label\nIt rains,The street is wet,supports\n")
    fresh_cli.text("import", tmp_path / "table.csv")
    with serving_as_process(empty_store) as server, http_to(server.url) as http:
        (claim,) = data(Client(http, printed_key(server)).get("/v1/claims"))["claims"]
        assert claim["claim"] == "It rains"


def test_the_demo_has_a_store_of_its_own_and_its_suggestions_work(fresh_cli, empty_store):
    with serving_as_process(empty_store, "--demo") as server, http_to(server.url) as http:
        suggestions = [shlex.split(line) for line in server.greeting.splitlines() if "--data" in line]
        shown = [
            subprocess.run(words, capture_output=True, text=True, check=True).stdout for words in suggestions
        ]
        assert "5 open disputes" in shown[0]
        assert "Two bearings on the east pier have rusted solid." in shown[1]
        assert data(Client(http, printed_key(server)).get("/v1/disputes"))["total"] == 5
    assert not Path(suggestions[0][-1]).exists()
    fresh_cli.refusal("disputes")
