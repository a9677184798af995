#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""Make a firmware image of an ELF file, with the size and checksum in its struct tsr_hw_image."""

import struct
import subprocess
import sys
import tempfile
import zlib
from pathlib import Path

CHECKSUM_AT, SIZE_AT = 4, 8
MAX_IMAGE_SIZE = 4 << 20


def main(objcopy: str, elf: str, output: str) -> None:
    with tempfile.NamedTemporaryFile() as flat:
        subprocess.run([objcopy, "-O", "binary", elf, flat.name], check=True)
        image = bytearray(Path(flat.name).read_bytes())
    if len(image) > MAX_IMAGE_SIZE:
        sys.exit(f"{elf} makes an image of {len(image)} bytes, and a card takes {MAX_IMAGE_SIZE}")
    struct.pack_into("<I", image, SIZE_AT, len(image))
    struct.pack_into("<I", image, CHECKSUM_AT, zlib.crc32(image[SIZE_AT:]))
    Path(output).write_bytes(image)


if __name__ == "__main__":
    main(*sys.argv[1:])
