import world

AF_LORA, SOCK_RAW = 160, 3
_open = []


class socket:  # noqa: N801
    def __init__(self, family, kind):
        assert (family, kind) == (AF_LORA, SOCK_RAW)
        if not world.radio or len(_open) == 15:
            raise OSError("no available NIC")
        _open.append(self)
        self._blocking = True

    def close(self):
        _open.remove(self)

    def setblocking(self, blocking):
        self._blocking = blocking

    def send(self, packet):
        assert not self._blocking, "this would wait for the whole airtime"
        world.radio.send(packet)
        return len(packet)

    def recv(self, size):
        assert not self._blocking, "this could wait for ever"
        world.raise_fault("receive_errors")
        received = world.radio.received
        packet = received.pop(0) if received else b""
        if len(packet) > size:
            received.insert(0, packet[size:])
        return packet[:size]
