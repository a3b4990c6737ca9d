"""The environment variables that each kind of child process gets. Any other may hold a secret.

An MCP server is not listed: its SDK passes on only PATH, HOME and the like.
"""

import os
import re
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace


@dataclass(frozen=True)
class Inherited:
    """Which of this process's environment variables a child process gets."""

    names: Sequence[str]
    """Regular expressions."""
    withheld: Sequence[str] = ()
    """Exceptions to `names`: regular expressions for the whole of `NAME=value`."""
    added: Mapping[str, str] = field(default_factory=dict)

    def plus(self, *names: str) -> "Inherited":
        return replace(self, names=(*self.names, *names))


def child_environment(inherited: Inherited) -> dict[str, str]:
    return {
        name: value
        for name, value in os.environ.items()
        if _matches(name, inherited.names) and not _matches(f"{name}={value}", inherited.withheld)
    } | dict(inherited.added)


def _matches(text: str, patterns: Sequence[str]) -> bool:
    return re.fullmatch("|".join(patterns), text, re.DOTALL) is not None


_SYSTEM = "PATH|HOME|LANG|LC_ALL|LC_CTYPE|TEMP|TMP|SYSTEMROOT|USERPROFILE|APPDATA|LOCALAPPDATA"
_USER = "USER|LANGUAGE|TZ|PATHEXT|SYSTEMDRIVE|WINDIR"
_PYTHON = "PYTHON(PATH|HOME|USERBASE|UTF8)|(LD|DYLD)_LIBRARY_PATH"
_CACHES = "TMPDIR|XDG_CACHE_HOME|WIN_PD_OVERRIDE_LOCAL_APPDATA"
_DESKTOP = r"DISPLAY|WAYLAND_DISPLAY|XAUTHORITY|XDG_\w+|LC_\w+|PULSE_SERVER|PLAYWRIGHT_\w+_PATH"
_TOOLCHAINS = (
    "VIRTUAL_ENV|CONDA_PREFIX|(PYENV|RBENV)_(ROOT|VERSION)|JAVA_HOME|GO(ROOT|PATH)"
    "|RUSTUP_(HOME|TOOLCHAIN)|NVM_DIR|VOLTA_HOME|ASDF_(DATA_)?DIR"
)
_MIRRORS = "(PIP|UV)_INDEX_URL|UV_DEFAULT_INDEX|(?i:NPM_CONFIG_REGISTRY)|GOPROXY"
CERTIFICATES = (
    *("SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "PIP_CERT"),
    *("NODE_EXTRA_CA_CERTS", "NPM_CONFIG_CAFILE", "npm_config_cafile", "GIT_SSL_CAINFO"),
    "CARGO_HTTP_CAINFO",
)
"""Each names a file or folder of certificate authorities."""
_PROXIES = "(?i:(HTTPS?|ALL|NO)_PROXY)"

MODEL_WORKER = Inherited(
    [_SYSTEM, _PYTHON, _CACHES],
    added={"HF_HUB_DISABLE_TELEMETRY": "1", "ORT_DISABLE_TELEMETRY": "1"},
)
MODEL_DOWNLOAD = MODEL_WORKER.plus("(HF|HUGGINGFACE_HUB|SSL_CERT)_.*|MODELSCOPE_ENDPOINT", _PROXIES)
MODEL_SERVER = MODEL_WORKER.plus("(GGML|OMP)_.*|(CUDA|HIP)_VISIBLE_DEVICES|CUDA_PATH.*")

MUSIC_PLAYER = Inherited([_SYSTEM, _USER, _PYTHON, _CACHES, _DESKTOP])
TOOL_WORKER = replace(MUSIC_PLAYER, added={"OPENBLAS_NUM_THREADS": "1"})
"""A parser or the browser. OpenBLAS would reserve memory for each core."""

COMMAND = Inherited(
    [_SYSTEM, _USER, _TOOLCHAINS, *CERTIFICATES, "LOGNAME|COMSPEC|PROGRAMFILES|PROGRAMDATA"],
    withheld=[
        f"({_PROXIES}|{_MIRRORS})=.*@.*",  # it holds a password
        rf"({_MIRRORS})=.*\w{{16}}.*",  # or a key in its path
        re.escape(f"VIRTUAL_ENV={sys.prefix}"),  # ours, from `uv run`; it would hide the project's
    ],
    added={
        "TERM": "dumb",
        "NO_COLOR": "1",
        "PAGER": "cat",
        "GIT_TERMINAL_PROMPT": "0",
        # Python would reuse the bytecode of a file that changed within a second, at the same size.
        "PYTHONDONTWRITEBYTECODE": "1",
    },
)
ONLINE_COMMAND = COMMAND.plus(_PROXIES, _MIRRORS)
PYTHON_INSTALLER = Inherited(
    [_SYSTEM, _USER, _CACHES, _PROXIES, *CERTIFICATES, "(PIP|UV|PYENV)_.*|XDG_CONFIG_.*|NETRC"],
    withheld=["(PIP_(USER|TARGET|PREFIX|ROOT)|UV_(PUBLISH_.*|PYTHON|SYSTEM_PYTHON))=.*"],
    added={"NO_COLOR": "1", "PIP_USER": "0"},
)
"""pip or uv, with the owner's settings, except those that would install somewhere else."""
OFFLINE_GIT = Inherited([_SYSTEM], added={"GIT_ALLOW_PROTOCOL": "none"})
"""A partial clone would fetch what it lacks, with a program that its own config names."""
GIT_PUSH = ONLINE_COMMAND.plus(
    "SSH_AUTH_SOCK|GIT_SSH_COMMAND|DBUS_SESSION_BUS_ADDRESS|XDG_CONFIG_HOME",
    "(GH|GITHUB|GH_ENTERPRISE)_TOKEN|GH_HOST|GH_CONFIG_DIR",
)

DESKTOP_APP = Inherited([".*"], withheld=["(?i:[^=]*(XIAOMAN_|KEY=|TOKEN|SECRET|PASSWORD).*)"])
"""What the pet starts. Any app of the owner's may be among them, so only secrets are withheld."""
