"""Small inputs that ask for much."""

import io
import json
import struct
import zipfile
from collections.abc import Callable

MIB = 1 << 20
PTX = b".version 8.0\n.target sm_80\n.address_size 64\n"
FATBIN = b"\x50\xed\x55\xba\1\0\x10\0"


def kernels(
    count: int, body: bytes = b"", name: Callable[[int], bytes] = lambda i: b"k%d" % i
) -> bytes:
    return b"".join(b".entry %s(){%sret;}\n" % (name(i), body) for i in range(count))


def image(payload: bytes, sm: int = 80, kind: int = 1, unpacked: int = 0) -> bytes:
    packed, flags = (len(payload), 0x8000) if unpacked else (0, 0)
    sizes = struct.pack("<HHIQI", kind, 257, 64, len(payload), packed)
    return sizes + struct.pack("<8xI8xQ8xQ", sm, flags, unpacked) + payload


def padded_image(mebibytes: int) -> bytes:
    """PTX and then spaces, as zstd's run-length blocks."""
    run = ((128 << 10) << 3 | 2).to_bytes(3, "little") + b" "
    start = b"\x28\xb5\x2f\xfd\0\x58" + (len(PTX) << 3).to_bytes(3, "little") + PTX
    return image(start + run * 8 * mebibytes + b"\1\0\0", unpacked=len(PTX) + mebibytes * MIB)


def fatbin(*images: bytes) -> bytes:
    return FATBIN + struct.pack("<Q", sum(map(len, images))) + b"".join(images)


def fatbins_within_each_other(count: int) -> bytes:
    windows_program = b"MZ" + bytes(58) + struct.pack("<I", 64) + b"PE\0\0"
    return windows_program + image(FATBIN + struct.pack("<Q", 80 * 1100), kind=9) * count


def wheel(member: bytes, count: int, suffix: str) -> bytes:
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for i in range(count):
            archive.writestr(f"{i}{suffix}", member)
    return out.getvalue()


def cache(entries: bytes, kernel: bytes = b"k") -> bytes:
    header = b'{"kernel_name":"%s","device_name":"a100","tune_params_keys":["a"],' % kernel
    return header + b'"cache":{%s}}' % entries


def request(**fields: object) -> bytes:
    return json.dumps(fields).encode()
