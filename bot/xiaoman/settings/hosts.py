"""Host names and IP addresses, as the setting `web.allow` gives them."""

import contextlib
import re
import socket
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network
from typing import NamedTuple, Self
from urllib.parse import urlsplit

Address = IPv4Address | IPv6Address


class AllowedHost(NamedTuple):
    """A private host or network that tools may connect to, on one port or on all."""

    place: str | IPv4Network | IPv6Network
    port: int | None = None

    @classmethod
    def parse(cls, entry: str) -> Self:
        with contextlib.suppress(ValueError):
            return cls(ip_network(entry, strict=False))
        with contextlib.suppress(ValueError):
            parts = urlsplit(f"//{entry}")
            if parts.hostname and re.fullmatch(r"[\w.:\[\]-]+", entry):
                return cls.at(parts.hostname.encode("idna").decode(), parts.port)
        raise ValueError(f"{entry} in allow is not a host, a host:port or a network")

    @classmethod
    def at(cls, host: str, port: int | None) -> Self:
        address = ip_literal(host)
        return cls(ip_network(address) if address else bare_host(host), port)

    def covers(self, place: str | Address, port: int) -> bool:
        if self.port not in (None, port):
            return False
        if isinstance(self.place, str) or isinstance(place, str):
            return self.place == place
        return place in self.place


def ip_literal(host: str) -> Address | None:
    """The address that a host spells out, also as `0x7f.1`, `2130706433` or `::ffff:7f00:1`."""
    with contextlib.suppress(ValueError):
        address = ip_address(bare_host(host))
        return (isinstance(address, IPv6Address) and address.ipv4_mapped) or address
    with contextlib.suppress(OSError, ValueError):
        return IPv4Address(socket.inet_aton(bare_host(host)))
    return None


def bare_host(host: str) -> str:
    return host.lower().strip("[]").rstrip(".")
