import world

WAKEUP_ANY_HIGH = True


def wake_on_ext0(pin, level=None):
    world.waking_pin = pin


class NVS:
    def __init__(self, namespace):
        self.nvs = world.Nvs()

    def set_blob(self, key, value):
        if len(key) > 15:
            raise OSError(-0x1109, "ESP_ERR_NVS_KEY_TOO_LONG")
        self.nvs.values[key] = bytes(value).hex()

    def get_blob(self, key, buffer):
        if key not in self.nvs.values:
            raise OSError(-0x1102, "ESP_ERR_NVS_NOT_FOUND")
        value = bytes.fromhex(self.nvs.values[key])
        if len(value) > len(buffer):
            raise OSError(-0x110C, "ESP_ERR_NVS_INVALID_LENGTH")
        buffer[: len(value)] = value
        return len(value)

    def commit(self):
        self.nvs.commit()
