"""The guard is judged on addresses as values. Nothing here opens a connection."""

import socket
from ipaddress import IPv6Address, ip_network

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hoofwatch.delivery.addresses import FARM_NETWORKS, allowed_addresses, check_address
from hoofwatch.errors import InputError

EVERYTHING = [ip_network("0.0.0.0/0"), ip_network("::/0")]
PRIVATE = ["127.0.0.0/8", "10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "100.64.0.0/10"]


def spellings(address):
    """The address, and the IPv6 addresses that lead to it."""
    number = int(address)
    wrapped = (0xFFFF << 32 | number, 0x64FF9B << 96 | number, 0x2002 << 112 | number << 80)
    return [str(address), *(str(IPv6Address(value)) for value in wrapped)]


@given(st.ip_addresses(network="169.254.0.0/16"))
def test_link_local_is_refused_whatever_is_allowed(address):
    for text in [*spellings(address), "fe80::7"]:
        with pytest.raises(InputError, match="link-local"):
            check_address(text, [*EVERYTHING, *FARM_NETWORKS])


@given(st.data(), st.sampled_from(PRIVATE))
def test_a_private_address_needs_its_own_network(data, network):
    others = [ip_network(other) for other in PRIVATE if other != network]
    for text in spellings(data.draw(st.ip_addresses(network=network))):
        with pytest.raises(InputError, match="HOOFWATCH_WEBHOOK_ALLOWED_NETWORKS"):
            check_address(text, others)
        check_address(text, [ip_network(network)])
        check_address(text, FARM_NETWORKS)


@pytest.mark.parametrize("text", ["0.0.0.0", "::", "224.0.0.9", "::1", "fd00::5", "::7f00:1"])
def test_other_addresses_that_are_not_public_are_refused(text):
    with pytest.raises(InputError):
        check_address(text, [])


def test_only_the_public_addresses_of_a_mixed_name_are_offered(monkeypatch):
    answers = [(0, 0, 0, "", (address, 0)) for address in ("10.1.2.3", "93.184.215.14")]
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: answers)
    assert allowed_addresses("mixed.example", []) == ["93.184.215.14"]
