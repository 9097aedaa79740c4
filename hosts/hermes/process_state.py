"""State that outlives the shim's modules.

Hermes imports every plugin again when one is enabled. The hooks then come from the new modules, while a running adapter
stays with the old.
"""

import sys
from types import ModuleType
from typing import TypeVar

_T = TypeVar("_T")
_MODULE = "radio_dm_gateway_process_state"


def keep(name: str, initial: _T) -> _T:
    """Return the value that this process first kept under the name."""
    value: _T = vars(sys.modules.setdefault(_MODULE, ModuleType(_MODULE))).setdefault(name, initial)
    return value
