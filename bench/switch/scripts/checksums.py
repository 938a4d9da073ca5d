"""CRC-32 and the FNV hash of 40,000 bytes, an element at a time."""

import numpy as np

data = np.random.default_rng(5).integers(0, 256, 40_000, dtype=np.uint8)
# inputs: data

table = np.zeros(256, dtype=np.uint32)
for n in range(256):
    word = np.uint32(n)
    for _ in range(8):
        word = (word >> 1) ^ 0xEDB88320 if word & 1 else word >> 1
    table[n] = word
crc, fnv = np.uint32(0xFFFFFFFF), np.uint64(0xCBF29CE484222325)
with np.errstate(over="ignore"):
    for _ in range(3):
        for byte in data:
            crc = table[(crc ^ byte) & 0xFF] ^ (crc >> 8)
            fnv = (fnv ^ byte) * 0x100000001B3
RESULT = {"crc": crc, "fnv": fnv >> 32}
