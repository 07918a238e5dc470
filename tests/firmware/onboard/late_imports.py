"""On a built node that has booted: what it has unloaded, and that it can load the agent, and unload it."""

import sys

from swarmtrack_firmware.ports.assembly import assemble

node = assemble().node
print("swarmtrack_firmware.net" in sys.modules, "swarmtrack_firmware.ports.assembly" in sys.modules)
before = sorted(sys.modules)
node.updates.on_timer()
print(type(node.updates.agent).__name__)
__import__("swarmtrack_firmware.update.installer")
node.updates.agent.port.unload(".installer")
node.updates.agent.close()
print([name for name in sys.modules if name.startswith("swarmtrack") and name not in before])


class ShortHeap:
    collect = mem_free = int


__import__("swarmtrack_firmware.ports.update_port", None, None, ("gc",)).gc = ShortHeap
node.updates.on_timer()
print(type(node.scheme).__name__)
node.updates.agent.close()
print(type(node.scheme).__name__)
