"""Which addresses a webhook may reach, so that one cannot be aimed at the farm's own devices."""

import socket
from collections.abc import Sequence
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network

from hoofwatch.errors import InputError

Networks = Sequence[IPv4Network | IPv6Network]

FARM_NETWORKS = [
    ip_network(network)
    for network in (
        *("10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "fc00::/7"),
        *("127.0.0.0/8", "::1"),  # this computer
        "100.64.0.0/10",  # VPNs
    )
]
_NAT64 = IPv6Network("64:ff9b::/96")


def networks_for(on_farm_network: bool, from_settings: Networks) -> Networks:
    return [*from_settings, *FARM_NETWORKS] if on_farm_network else from_settings


def check_address(text: str, allowed: Networks) -> None:
    address = _unwrapped(ip_address(text))
    if address.is_link_local:
        raise InputError(f"{address} is a link-local address, which is always refused")
    if address.is_multicast or address.is_unspecified:
        raise InputError(f"{address} is not the address of a receiver")
    is_private = not address.is_global or address.is_reserved
    if is_private and not any(address in network for network in allowed):
        raise InputError(
            f"{address} is a private address; to allow it, mark the receiver as on the farm's own"
            " network (`on_farm_network`, or the setting HOOFWATCH_WEBHOOK_ALLOWED_NETWORKS)"
        )


def allowed_addresses(host: str, allowed: Networks) -> list[str]:
    """The host's addresses that may be reached. Connect to these, and never to the name again."""
    addresses, refusals = [], []
    for *_, (address, *_) in socket.getaddrinfo(host.encode(), None, type=socket.SOCK_STREAM):
        try:
            check_address(str(address), allowed)
            addresses.append(str(address))
        except InputError as refusal:
            refusals.append(refusal)
    if not addresses:
        raise refusals[0]
    return addresses


def _unwrapped(address: IPv4Address | IPv6Address) -> IPv4Address | IPv6Address:
    """The IPv4 address that an IPv6 one stands for, if any."""
    if isinstance(address, IPv4Address):
        return address
    if address in _NAT64:
        return IPv4Address(address.packed[-4:])
    return address.ipv4_mapped or address.sixtofour or address
