"""What an update adds to a node's heap: the agent with its installer, which outweighs a gathered page."""

import gc


class Anything:
    """A board and its flash, since a replayed node's may be asked nothing that its trace lacks."""

    def __getattr__(self, name):
        return lambda *_: bytes(18) if name == "read" else 0


def load_agent(board, is_heap_short):
    from swarmtrack_firmware.ports import update_port

    node = board.node
    update_port.gc = Anything() if is_heap_short else gc
    port = update_port.UpdatePort(board)
    from swarmtrack_firmware.update.agent import Agent
    from swarmtrack_firmware.update.installer import Installer

    node.board = Anything()
    if node.sleep:
        node.sleep.board = node.board
    agent = Agent(node.updates, Anything())
    agent.stir()
    port.unload()
    return agent, port, Installer(port, "", "v-a/").build(1, [], b"")
