"""Decides which addresses may be connected to, without touching the network."""

import re
from collections.abc import Sequence
from ipaddress import IPv4Address, IPv6Address, IPv6Network, ip_network
from typing import NamedTuple

from xiaoman.settings.hosts import Address, AllowedHost, bare_host, ip_literal

HTTPS_PORT = 443
UNICAST_V6 = ip_network("2000::/3")
NAT64 = ip_network("64:ff9b::/96")
# Older Pythons take most of the first for global. The second is Azure's host agent.
NOT_PUBLIC = (ip_network("192.0.0.0/24"), ip_network("168.63.129.16/32"))
# What the DNS of Clash, Surge and sing-box answers for every name.
FAKE_IPS = (ip_network("198.18.0.0/15"), ip_network("fc00::/18"), ip_network("fdfe:dcba:9876::/64"))
LOCAL_NAME = re.compile(r"[^.]*|.*\.(localhost|local|lan|home|internal|arpa)")


class AddressRefused(Exception):
    """The address is not public, or the owner's rules deny it."""


class NetworkRoute(NamedTuple):
    """The hosts to connect to, and whether through the owner's proxy."""

    hosts: tuple[str, ...]
    """To be tried in turn. Each is a checked address, or a name that the proxy will look up."""
    proxied: bool = False


def choose_route(
    host: str,
    port: int,
    found: Sequence[Address],
    allowed: Sequence[AllowedHost],
    has_proxy: bool,
    own: Sequence[IPv6Network] = (),
) -> NetworkRoute:
    """How to reach a host whose lookup gave `found`. Raises `AddressRefused`.

    `own` are this machine's IPv6 networks. The owner's devices there look public.
    """
    public = [a for a in found if is_public(a) and not any(a in network for network in own)]
    is_name = ip_literal(host) is None
    named = any(rule.covers(bare_host(host), port) for rule in allowed)
    listed = [a for a in found if named or any(rule.covers(a, port) for rule in allowed)]
    if private := [a for a in listed if a not in public and not _is_fake(a)]:
        return NetworkRoute(tuple(map(str, private)))

    # A proxy or a fake-IP DNS looks the name up out of our sight. That is safe for HTTPS alone,
    # where a private server could not show a certificate for a stranger's name.
    may_go_by_name = is_name and (named or (port == HTTPS_PORT and not _is_local(host)))
    usable = [a for a in found if a in listed or a in public or (may_go_by_name and _is_fake(a))]
    if has_proxy and may_go_by_name and (usable or not found):
        return NetworkRoute((host,), proxied=True)
    if usable or not found:
        return NetworkRoute(tuple(map(str, usable)), has_proxy)
    if is_name and all(map(_is_fake, found)):
        raise AddressRefused(
            f"a fake-IP DNS hides where {host} really is; use https://, or the owner can list "
            "the host in XIAOMAN_WEB__ALLOW"
        )
    raise AddressRefused(
        f"{host}:{port} is not a public address; only the owner can open it, in XIAOMAN_WEB__ALLOW"
    )


def is_public(address: Address) -> bool:
    if isinstance(address, IPv6Address):
        if address in NAT64:
            return is_public(IPv4Address(address.packed[-4:]))
        tunnelled = address.sixtofour or address.teredo
        return address in UNICAST_V6 and address.is_global and not tunnelled
    reserved = address.is_multicast or any(address in network for network in NOT_PUBLIC)
    return address.is_global and not reserved


def _is_fake(address: Address) -> bool:
    return any(address in network for network in FAKE_IPS)


def _is_local(host: str) -> bool:
    return LOCAL_NAME.fullmatch(bare_host(host)) is not None
