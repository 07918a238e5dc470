"""An ESP32's Bluetooth radio, and its AES under the identity resolving keys that end the board's key file."""

from cryptolib import aes

from swarmtrack_protocol.native import const

from ..identities import Identities
from .bluetooth_esp32 import connect as connect_radio

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from typing import Any

_ECB = const(1)
_KEY_BYTES = const(16)


def connect(config: "dict[str, Any]") -> "Any":
    radio = connect_radio(config)
    tags = config["private_tags"]
    with open(config["folder"] + "site.key", "rb") as file:
        keys = file.read()[-_KEY_BYTES * len(tags) :]
    ciphers = []
    for index, tag in enumerate(tags):
        key = keys[_KEY_BYTES * index : _KEY_BYTES * (index + 1)]
        # Tools print a key from either end, and nothing shows which.
        ciphers += [(tag, aes(key, _ECB)), (tag, aes(bytes(reversed(key)), _ECB))]
    config["identities"] = Identities(ciphers)
    return radio
