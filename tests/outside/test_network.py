import gzip
import socket
import threading
import time

import pytest

from claimgraph.graph.errors import Invalid
from claimgraph.graph.outside.network import Barred, Unreachable, checked_url, client, is_public, may_connect
from claimgraph.graph.outside.permissions import Outside
from tests.stand_in import stand_in, trusted_tls

LOOPBACK = Outside(private_hosts=("127.0.0.1",))


def hello(request):
    return 200, {}, b"hello " + request.body


@pytest.mark.parametrize(
    "address",
    [
        *("127.0.0.1", "0.0.0.0", "10.1.2.3", "172.16.0.1", "192.168.0.1", "169.254.1.1", "100.64.0.1"),
        *("192.0.0.100", "198.18.0.1", "224.0.0.1", "255.255.255.255"),
        *("::", "::1", "fe80::1%1", "fc00::1", "fec0::1", "ff02::1", "2001:db8::1"),
        *("::ffff:127.0.0.1", "::127.0.0.1", "::ffff:0:10.0.0.1", "64:ff9b::10.0.0.1", "64:ff9b:1::1"),
        *("2002:7f00:1::", "2001:0:4136:e378::1", "2600::5efe:10.0.0.1"),
    ],
)
def test_an_address_that_is_not_public_is_known_in_every_form(address):
    assert not is_public(address)


@pytest.mark.parametrize("address", ["8.8.8.8", "2600::1", "::ffff:8.8.8.8", "64:ff9b::8.8.8.8"])
def test_a_public_address_is_allowed(address):
    assert is_public(address)


def test_the_operator_lists_names_addresses_and_networks():
    outside = Outside(private_hosts=("Git.Example.", "10.2.0.0/16"))
    assert may_connect(outside, "git.example", "192.168.0.9")
    assert may_connect(outside, "other.example", "::ffff:10.2.3.4")
    assert not may_connect(outside, "other.example", "10.3.0.1")
    assert not may_connect(outside, "not.git.example", "192.168.0.9")


@pytest.mark.parametrize(
    "url",
    ["file:///notes", "http://", "http://a:b@x.example", "http://[::1]/", "http://x.example:99999", "\n"],
)
def test_a_url_that_can_never_be_called_is_refused_without_a_lookup(url):
    with pytest.raises(Invalid, match='"url"'):
        checked_url(Outside(), url)


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "2130706433", "[::ffff:127.0.0.1]"])
def test_loopback_is_not_called_unless_it_is_listed(host):
    with stand_in(hello) as server, pytest.raises(Barred):
        client(Outside()).get(f"http://{host}:{server.server_port}")
    assert server.requests == []


def test_a_name_is_looked_up_once_and_the_checked_address_is_the_one_called(monkeypatch):
    asked, look_up = [], socket.getaddrinfo

    def recording(host, *arguments, **options):
        asked.append(host)
        return look_up("127.0.0.1", *arguments, **options)

    with stand_in(hello) as server:
        monkeypatch.setattr(socket, "getaddrinfo", recording)
        answer = client(LOOPBACK).post(f"http://feed.example:{server.server_port}", content=b"there")
    assert (answer.text, asked) == ("hello there", ["feed.example", "127.0.0.1"])


def test_a_lookup_that_hangs_is_given_up_at_the_deadline(monkeypatch):
    released, ended = threading.Event(), threading.Event()

    def hanging(*arguments, **options):
        released.wait(5)
        ended.set()
        return []

    monkeypatch.setattr(socket, "getaddrinfo", hanging)
    with pytest.raises(Unreachable, match=r"feed\.example did not answer within 0\.2 seconds") as raised:
        client(LOOPBACK, seconds=0.2).get("http://feed.example")
    assert (ended.is_set(), raised.value.connected) == (False, False)
    released.set()


def test_a_lookup_that_fails_gives_its_reason(monkeypatch):
    def failing(*arguments, **options):
        raise socket.gaierror("no such name")

    monkeypatch.setattr(socket, "getaddrinfo", failing)
    with pytest.raises(Unreachable, match="could not be reached: no such name"):
        client(LOOPBACK).get("http://feed.example")


def test_redirects_and_the_environments_proxy_are_not_followed(monkeypatch):
    with stand_in(hello) as other, stand_in(lambda _: (302, {"location": other.url}, b"")) as server:
        monkeypatch.setenv("http_proxy", other.url)
        monkeypatch.setenv("no_proxy", "")
        assert client(LOOPBACK).get(server.url).status_code == 302
    assert other.requests == []


def test_a_malformed_redirect_is_only_an_answer():
    with stand_in(lambda _: (302, {"location": "http://x:port"}, b"")) as server:
        assert client(LOOPBACK).get(server.url).status_code == 302


def drip():
    for _ in range(1000):
        time.sleep(0.02)
        yield b"."


@pytest.mark.parametrize(
    ("headers", "body", "seconds", "problem"),
    [
        ({}, bytes(2000), 30, "more than 1,000 bytes"),
        ({"content-encoding": "gzip"}, gzip.compress(bytes(100_000)), 30, "compressed"),
        ({"content-length": "50"}, b"half", 30, "broke off"),
        ({}, drip(), 0.3, "within 0.3 seconds"),
    ],
    ids=["large", "compressed", "cut", "dripping"],
)
def test_an_answer_past_the_limits_is_given_up(headers, body, seconds, problem):
    with stand_in(lambda _: (200, headers, body)) as server, pytest.raises(Unreachable, match=problem):
        client(LOOPBACK, seconds=seconds, largest=1000).get(server.url)


def test_a_certificate_is_checked_against_the_name_and_not_the_address(monkeypatch):
    with stand_in(hello, trusted_tls("localhost", monkeypatch)) as server:
        assert client(LOOPBACK).get(f"https://localhost:{server.server_port}").text == "hello "
        with pytest.raises(Unreachable, match="certificate"):
            client(LOOPBACK).get(server.url)
