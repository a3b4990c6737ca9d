"""The installed programs, which are all that a command may read outside its workspace."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from xiaoman.workspace.sandbox import tool_settings

LINUX = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store", "/var/lib/texmf")
MACOS = (
    *("/System/Library", "/System/Cryptexes", "/System/Volumes/Preboot/Cryptexes"),
    *("/Library/Apple", "/Library/Developer", "/Library/Frameworks", "/Library/Fonts"),
    *("/Library/Java", "/Applications", "/private/var/select", "/private/var/db/timezone"),
)
IN_ETC = (  # the rest of it may hold passwords
    *("alternatives", "ld.so.*", "passwd", "group", "nsswitch.conf", "hosts", "resolv.conf"),
    *("localtime", "timezone", "os-release", "protocols", "services", "mime.types", "terminfo"),
    *("ssl/certs", "ssl/cert.pem", "ssl/openssl.cnf", "ca-certificates*", "crypto-policies"),
    *("pki/ca-trust", "pki/tls/certs", "pki/tls/cert.pem", "pki/tls/openssl.cnf"),
    *("fonts", "java*", "python3*", "perl", "R", "texmf", "libreoffice", "ImageMagick*"),
)
IN_PREFIX = (  # beside each `bin` of the PATH
    *("bin", "sbin", "shims", "lib", "lib64", "libexec", "include", "pyvenv.cfg"),
    *("versions", "Cellar", "opt", "registry", "conf/security", "ssl/cacert.pem"),
    *("version", "pyenv.d", "rbenv.d", "plugins", "installs", "tools/image", "tools/user"),
    *("git/db", "git/checkouts"),  # Cargo's dependencies from Git
)
IN_USER_FOLDER = (
    *(".local/share/uv/python", ".local/share/uv/tools", ".local/share/pipx", ".rustup"),
    *(".local/share/mise/installs", ".python-version", ".tool-versions", "go/pkg/mod"),
    *(".m2/repository", ".fonts", ".local/share/fonts", "Library/Fonts"),
)
DOWNLOADS = ("registry", "git/db", "git/checkouts", "go/pkg/mod", ".m2/repository")


def installed(network: bool = False) -> list[Path]:
    """Paths to show. With `network`, package caches are not: read-only, they stop a download."""
    etc, user = Path("/etc").resolve(), Path.home()
    found = [
        *map(Path, LINUX + MACOS),
        *(path for pattern in IN_ETC for path in etc.glob(pattern)),
        *(user / name for name in IN_USER_FOLDER),
        *_on_the_path(user),
        *map(Path, filter(None, [os.environ.get("RUSTUP_HOME")])),
        *tool_settings.readable(),
    ]
    return outermost(p for p in found if not (network and any(map(p.match, DOWNLOADS))))


def outermost(paths: Iterable[Path]) -> list[Path]:
    """Those that can be read, without any that lies in another."""
    found = dict.fromkeys(path for path in paths if os.access(path, os.R_OK))
    return [path for path in found if found.keys().isdisjoint(path.parents)]


def toolchain(prefix: Path, parts: Iterable[str] = IN_PREFIX) -> Iterator[Path]:
    """The parts of an installation that its programs need. A link out of it is left out."""
    real = os.path.realpath(prefix)
    for path in (prefix / name for name in parts):
        if os.access(path, os.F_OK) and Path(os.path.realpath(path)).is_relative_to(real):
            yield path


def _on_the_path(user: Path) -> Iterator[Path]:
    for entry in map(Path, os.get_exec_path()):
        if not entry.is_absolute() or entry.name not in ("bin", "sbin", "shims"):
            continue
        prefix = entry.parent
        is_a_toolchain = not user.is_relative_to(prefix)  # ~/bin does not make ~/src readable
        yield from toolchain(prefix, IN_PREFIX if is_a_toolchain else [entry.name])
