"""On a built node that has booted: what it has unloaded, and that it can still change its scheme."""

import sys

from swarmtrack_firmware.ports.assembly import assemble

node = assemble().node
print("swarmtrack_firmware.net" in sys.modules, "swarmtrack_firmware.ports.assembly" in sys.modules)
for is_streaming in (1, 0):
    node.settings.tuning["stream"] = is_streaming
    node._create_scheme()
    print(type(node.scheme).__name__)
