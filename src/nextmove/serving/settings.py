"""What a server is told at its start."""

import ipaddress
from dataclasses import dataclass, field

from nextmove.base.errors import InputError
from nextmove.base.names import DEFAULT_WORKSPACE
from nextmove.data.limits import MOST_MESSAGE_BYTES

SHORTEST_TOKEN = 16


@dataclass(frozen=True)
class Settings:
    workspace: str = DEFAULT_WORKSPACE
    model: str | None = None
    name: str = "nextmove"
    host: str = "127.0.0.1"
    port: int = 8080
    token: str | None = field(default=None, repr=False)
    spamd_host: str = "127.0.0.1"
    spamd_port: int | None = None
    allow: tuple[str, ...] = ()
    spam: str | None = None
    workers: int = 1
    feedback: bool = False
    log_inputs: bool = False
    log_days: float = 30
    max_bytes: int = 25 << 20
    timeout: float = 10

    def check(self) -> None:
        ranges = {
            "port": (0, 65535),
            "spamd_port": (0, 65535),
            "workers": (1, 256),
            "log_days": (0, 3660),
            "max_bytes": (1, MOST_MESSAGE_BYTES),
            "timeout": (0.1, 3600),
        }
        for name, (low, high) in ranges.items():
            if (value := getattr(self, name)) is not None and not low <= value <= high:
                raise InputError(
                    f"--{name.replace('_', '-')} is {value}. Give a number from {low} to {high:,}."
                )
        if self.log_inputs and not self.log_days:
            raise InputError("--log-days 0 logs nothing, so --log-inputs cannot work. Drop one of them.")
        if not self.name or "/" in self.name:
            raise InputError(f"--name is {self.name!r}. Give a word that can stand in a URL, such as spam.")
        if self.token is not None and len(self.token) < SHORTEST_TOKEN:
            raise InputError(
                f"The token has under {SHORTEST_TOKEN} characters. Make one with `openssl rand -hex 24`."
            )
        if self.token is None and not _is_loopback(self.host):
            raise InputError(
                f"--host {self.host} lets other machines in, so it needs a token. Set NEXTMOVE_TOKEN, or "
                "give --token-file FILE."
            )
        if self.spamd_port is not None and not self.networks and not _is_loopback(self.spamd_host):
            raise InputError(
                f"--spamd-host {self.spamd_host} lets other machines in, and spamd has no passwords. List "
                "those that may connect, such as --allow 10.0.0.0/24."
            )

    @property
    def networks(self) -> list[ipaddress.IPv4Network | ipaddress.IPv6Network]:
        try:
            return [ipaddress.ip_network(entry, strict=False) for entry in self.allow]
        except ValueError as error:
            raise InputError(f"--allow: {error}. Give one such as 10.0.0.7 or 10.0.0.0/24.") from error


def _is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False
