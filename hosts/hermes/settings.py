"""The active profile's folders, and the environment that child processes get."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from . import NAME, internals

_PREFIX = "MESHTASTIC_"
# Hermes keeps the model's keys in its own environment, so children get only what they need to run.
_SYSTEM_VARIABLES = (
    *("PATH", "HOME", "USER", "TMPDIR", "TZ", "LANG", "TERM", "NO_COLOR", "XDG_RUNTIME_DIR"),
    *("SYSTEMROOT", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "PATHEXT", "TEMP", "TMP"),
)
_BUILD_VARIABLES = (
    *("GOROOT", "GOPATH", "GOCACHE", "GOMODCACHE", "GOTMPDIR", "GOENV", "GOFLAGS", "GOTOOLCHAIN"),
    *("GOPROXY", "GONOPROXY", "GOPRIVATE", "GOSUMDB", "GONOSUMDB", "XDG_CACHE_HOME", "XDG_CONFIG_HOME"),
    *("HTTPS_PROXY", "https_proxy", "NO_PROXY", "no_proxy", "SSL_CERT_FILE", "SSL_CERT_DIR"),
)


def hermes_home() -> Path:
    return Path(internals.find("hermes_constants", "get_hermes_home")())


def data_dir() -> Path:
    return hermes_home() / "plugin-data" / NAME


def saved_config() -> dict[str, Any]:
    return dict(internals.find("hermes_cli.config", "load_config")())


def saved_extra() -> dict[str, Any]:
    """The platform's settings from the two places in config.yaml where Hermes reads them."""
    config = saved_config()
    extra: dict[str, Any] = {}
    for block in (config.get("gateway"), config):
        for key in ("platforms", NAME, "extra"):
            block = block.get(key) if isinstance(block, dict) else None
        extra |= block if isinstance(block, dict) else {}
    return extra


def approval_timeout() -> int | None:
    """Seconds until Hermes gives up on an approval, or None if its setting is unreadable."""
    try:
        return int(saved_config()["approvals"]["timeout"])
    except (KeyError, TypeError, ValueError, OverflowError):
        return None


def as_json(extra: Mapping[str, Any]) -> Any:
    """YAML has dates and infinities, and JSON does not. As text, the gateway can name them in its error.

    Fractions go as text too. Later releases read the node id 1234e005 as one, which would pass for node 123400000.
    """
    return json.loads(json.dumps(extra, default=str, skipkeys=True), parse_constant=str, parse_float=str)


def lookup(setting: str, extra: Mapping[str, Any]) -> str:
    """Return one of the few settings that the shim itself needs, or ""."""
    for source in (extra, _radio_variables()):
        for key, value in source.items():
            letters = "".join(filter(str.isalnum, str(key).lower()))
            if value and letters.removeprefix("meshtastic") == setting:
                return str(value).strip().strip("'\"")
    return ""


def gateway_environment() -> dict[str, str]:
    return {**_inherit(_SYSTEM_VARIABLES), **_radio_variables(), "HERMES_HOME": str(hermes_home())}


def build_environment() -> dict[str, str]:
    return {**_inherit(_SYSTEM_VARIABLES), **_inherit(_BUILD_VARIABLES), "CGO_ENABLED": "0", "GOWORK": "off"}


def _inherit(names: tuple[str, ...]) -> dict[str, str]:
    return {name: value for name in names if (value := os.getenv(name)) is not None}


def _radio_variables() -> dict[str, str]:
    """The profile's own variables. One process may serve several profiles, each under a scope."""
    read_scope = internals.optional("agent.secret_scope", "current_secret_scope")
    scope = read_scope() if read_scope else None
    read = os.getenv if scope is None else internals.find("agent.secret_scope", "get_secret")
    names = [name for name in (*os.environ, *(scope or ())) if name.startswith(_PREFIX)]
    return {name: value for name in names if (value := read(name)) is not None}
