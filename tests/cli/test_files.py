# SPDX-License-Identifier: MIT
"""Files as NumPy and others write them, whole and damaged, read through tessera layout."""

import gzip
import io
import struct
import zipfile

import numpy as np
import pytest
from samples import read, safetensors, safetensors_raw, write

TYPES = {
    **{f"s{8 * size}": f"i{size}" for size in (1, 2, 4, 8)},
    **{f"u{8 * size}": f"u{size}" for size in (1, 2, 4, 8)},
    **{f"f{8 * size}": f"f{size}" for size in (2, 4, 8)},
    "pred": "?",
    "c64": "c8",
    "c128": "c16",
}
ARRAY = np.arange(24, dtype="f4").reshape(2, 3, 4)


def npy(array, version=None):
    file = io.BytesIO()
    np.lib.format.write_array(file, array, version)
    return file.getvalue()


def npy_raw(header, data=b""):
    return b"\x93NUMPY\x01\x00" + struct.pack("<H", len(header)) + header.encode() + data


def npy_claiming(shape):
    return npy_raw(f"{{'descr': '<f4', 'fortran_order': False, 'shape': {shape}}}")


def npz(members, method=zipfile.ZIP_STORED, comment=b""):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", method) as archive:
        archive.comment = comment
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, method)
    return file.getvalue()


def savez(save):
    file = io.BytesIO()
    save(file, x=ARRAY)
    return file.getvalue()


@pytest.fixture
def load(tessera):
    def run(content, shape="f32[2,3,4]"):
        tessera("layout", shape, "--pack", write("in", content), "out.bin")
        return read("out.bin")

    return run


@pytest.mark.parametrize("name", TYPES)
def test_every_type_reads_in_both_byte_orders_and_writes_as_numpy_does(tessera, load, name):
    array = (ARRAY * (1 + 2j if name[0] == "c" else 1)).astype(TYPES[name])
    swapped = np.asfortranarray(array.astype(array.dtype.newbyteorder(">")))
    assert load(npy(array), f"{name}[2,3,4]") == array.tobytes()
    assert load(npy(swapped), f"{name}[2,3,4]") == array.tobytes()
    tessera("layout", f"{name}[2,3,4]", "--unpack", "out.bin", "out.npy")
    np.testing.assert_array_equal(np.load("out.npy"), array, strict=True)


@pytest.mark.parametrize(
    ("name", "read_as", "written_as"),
    [
        ("bf16", "<V2", "V2"),
        ("f8e4m3fn", "<V1", "V1"),
        ("f8e5m2", "<f1", "V1"),
        ("u4", "|V1", "V1"),
    ],
)
def test_types_that_numpy_lacks_are_opaque_bytes(tessera, load, name, read_as, written_as):
    data = bytes(range(3 * int(read_as[-1])))
    header = f"{{'descr': '{read_as}', 'fortran_order': False, 'shape': (3,), }}\n"
    assert load(npy_raw(header, data), f"{name}[3]") == data
    tessera("layout", f"{name}[3]", "--unpack", "out.bin", "out.npy")
    assert (np.load("out.npy").dtype, np.load("out.npy").tobytes()) == (written_as, data)


@pytest.mark.parametrize("shape", [(), (0,), (3, 0, 2), (1,) * 16])
def test_scalars_empty_arrays_and_rank_16_go_there_and_back(tessera, load, shape):
    array, text = np.full(shape, 7, "i4"), f"s32[{','.join(map(str, shape))}]"
    assert load(npy(array), text) == array.tobytes()
    tessera("layout", text, "--unpack", "out.bin", "out.npy")
    np.testing.assert_array_equal(np.load("out.npy"), array, strict=True)


GOOD = {
    "version 2": npy(ARRAY, (2, 0)),
    "version 3": npy(ARRAY, (3, 0)),
    "python 2": npy_raw(
        "{u'descr': u'<f4', u'fortran_order': False, u'shape': (2L, 3L, 4L), }\n", ARRAY.tobytes()
    ),
    "another writer": npy_raw(
        '{"shape":(2,3,4,),"fortran_order":False,"descr":"=f4"}', ARRAY.tobytes()
    ),
    "savez": savez(np.savez),
    "savez_compressed": savez(np.savez_compressed),
    "deflated big-endian": npz({"x.npy": npy(ARRAY.astype(">f4"))}, zipfile.ZIP_DEFLATED),
    "zipped by hand": npz(
        {"d/": b"", "d/x.npy": npy(ARRAY), "__MACOSX/d/._x.npy": b"\0", "README": b"hello"},
        comment=b"PK\5\6 is how the last record begins",
    ),
    "safetensors": safetensors({"x": ("F32", ARRAY)}),
}


@pytest.mark.parametrize("kind", GOOD)
def test_each_way_of_saving_reads_the_same(load, kind):
    assert load(GOOD[kind]) == ARRAY.tobytes()


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_zip64_records_are_read(load, monkeypatch, method):
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 8)
    content = npz({"first": b"moves the next member", "x.npy": npy(ARRAY)}, method)
    assert b"PK\6\6" in content
    assert load(content) == ARRAY.tobytes()


def flip(content, offset):
    return content[:offset] + bytes([content[offset] ^ 0x40]) + content[offset + 1 :]


def entry(name="x", shape="[1]", offsets="[0,4]"):
    return f'"{name}":{{"dtype":"F32","shape":{shape},"data_offsets":{offsets}}}'


def tensors(*entries, size=4):
    return safetensors_raw("{" + ",".join(entries) + "}", bytes(size))


BAD = {
    "it is empty": b"",
    "not in .npy, .npz or safetensors format": b"1,2,3\n4,5,6\n",
    "gzip": gzip.compress(npy(ARRAY)),
    "git lfs pull": b"version https://git-lfs.github.com/spec/v1\n",
    "takes 96 bytes, but 95 follow": npy(ARRAY)[:-1],
    "takes 96 bytes, but 97 follow": npy(ARRAY) + b"\n",
    "header needs 128 bytes, but there are 50": npy(ARRAY)[:50],
    "several arrays": npy(ARRAY) * 2,
    "version 4.0": b"\x93NUMPY\x04\x00" + npy(ARRAY)[8:],
    "'|O'": npy(np.array([None])),
    "'<U2'": npy(np.array(["hi"])),
    "records": npy(np.zeros(2, "f4,i4")),
    "V1[2]": npy(np.zeros(2, "V1")),
    "limit of 16": npy(np.zeros((1,) * 17)),
    "f32[4294967296,4294967296] is too large": npy_claiming((2**32, 2**32)),
    "dimension is too large": npy_claiming((10**30,)),
    "0 or more at byte": npy_claiming((-1,)),
    "takes 4000000000000 bytes, but 0": npy_claiming((10**12,)),
    "without its directory": savez(np.savez)[:-30],
    "CRC": flip(savez(np.savez), 200),
    "zip method 12": npz({"x.npy": npy(ARRAY)}, zipfile.ZIP_BZIP2),
    "save it as safetensors": npz({"model/data.pkl": b"\x80"}),
    "holds 2 tensors": npz({"x.npy": npy(ARRAY), "y.npy": npy(ARRAY)}),
    'two tensors called "x"': npz({"x.npy": b"", "y.npy": b""}).replace(b"y.npy", b"x.npy"),
    "ends at byte 96 of the data, but there are 95": GOOD["safetensors"][:-1],
    "safetensors header needs": GOOD["safetensors"][:20],
    "limit is 100000000": struct.pack("<Q", 2**40) + b"{}",
    "not JSON": safetensors_raw('{"x":' + "[" * 1000, b""),
    "F8_E8M0": safetensors({"x": ("F8_E8M0", np.zeros(2, "u1"))}),
    "takes 8 bytes, but its data_offsets span 4": tensors(entry(shape="[2]")),
    "whole numbers": tensors(entry(shape="[1.0]")),
    "two rising data_offsets": tensors(entry(offsets="[4,0]")),
    "gap at byte 4": tensors(entry(), entry("y")),
    "gap at byte 0": tensors(entry(), entry(offsets="[4,8]"), size=8),
}


@pytest.mark.parametrize("cause", BAD)
def test_a_bad_file_is_refused_with_its_name_and_the_cause(tessera, cause):
    message = tessera("layout", "f32[2,3,4]", "--pack", write("bad.in", BAD[cause]), "o", status=1)
    assert "bad.in" in message
    assert cause in message


def test_a_folder_or_a_missing_file_is_refused(tessera):
    assert "Is a directory" in tessera("layout", "f32[]", "--pack", ".", "o", status=1)
    assert "nowhere: No such" in tessera("layout", "f32[]", "--pack", "nowhere", "o", status=1)
