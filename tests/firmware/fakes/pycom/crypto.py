import os

import ucryptolib


def getrandbits(bits):
    return os.urandom((bits + 31) // 32 * 4)


class AES:
    def __init__(self, key, mode, iv=None):
        self._cipher = ucryptolib.aes(key, mode, iv) if mode == 2 else ucryptolib.aes(key, mode)

    def encrypt(self, data):
        return self._cipher.encrypt(data)
