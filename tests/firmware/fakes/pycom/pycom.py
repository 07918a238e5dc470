import world

_nvs = world.Nvs()
flags = {"wifi": True, "heartbeat": True}


def heartbeat(on):
    flags["heartbeat"] = on


def wifi_on_boot(on=None, at_once=False):
    if on is not None and at_once:
        flags["wifi"] = on
    return flags["wifi"]


def nvs_set(key, value):
    if len(key) > 15:
        raise ValueError("Key is too long")
    if len(value) >= 1984:
        raise ValueError("value too long (max: 1984)")
    _nvs.values[key] = value.split(b"\0")[0].decode()
    _nvs.commit()


def nvs_get(key, *default):
    if key not in _nvs.values and not default:
        raise ValueError("No matching object for the provided key")
    return _nvs.values.get(key, *default)
