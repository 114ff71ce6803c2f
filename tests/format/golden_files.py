"""The manifest of the golden files, and the plain decoder for Python."""

import ctypes
from pathlib import Path
from typing import NamedTuple

import numpy as np

from support import BUILD_DIR, FILTER_ID

FOLDER = Path(__file__).resolve().parent / "golden"
MANIFEST = FOLDER / "manifest.txt"
CAPACITY = 1 << 23


class Entry(NamedTuple):
    name: str
    file_checksum: str
    outcome: str
    values_checksum: str = ""
    dataset: str = ""


def read_manifest():
    return [Entry(*line.split()) for line in MANIFEST.read_text().splitlines() if not line.startswith("#")]


def checksum(data):
    """FNV-1a, of 64 bits."""
    total = 0xCBF29CE484222325
    for byte in data:
        total = (total ^ byte) * 0x100000001B3 % 2**64
    return f"{total:016x}"


def values_checksum(values):
    return checksum(values.astype(values.dtype.newbyteorder("<")).tobytes())


class PlainResult(ctypes.Structure):
    _fields_ = (("verdict", ctypes.c_int), ("broken_rule", ctypes.c_char_p), ("size", ctypes.c_size_t))


def decode_plainly(stream, parameters=None):
    """A buffer's values as bytes, or a chunk's given the filter's parameters. None if it is refused."""
    library = ctypes.CDLL(str(BUILD_DIR / "tests/format/libplain_decoder.so"))
    values = ctypes.create_string_buffer(CAPACITY)
    decode, leading = library.plain_decode_buffer, ()
    if parameters:
        decode = library.plain_decode_filtered
        leading = ((ctypes.c_uint32 * len(parameters))(*parameters), ctypes.c_size_t(len(parameters)))
    decode.restype = PlainResult
    result = decode(*leading, stream, ctypes.c_size_t(len(stream)), values, ctypes.c_size_t(CAPACITY))
    return None if result.verdict else values[: result.size]


def read_plainly(dataset):
    """The dataset's values, with HDF5 only finding the chunks."""
    filter_id, _, parameters, _ = dataset.id.get_create_plist().get_filter(0)
    assert filter_id == FILTER_ID
    values = np.full(dataset.shape, dataset.fillvalue, dataset.dtype)
    for index in range(dataset.id.get_num_chunks()):
        corner = dataset.id.get_chunk_info(index).chunk_offset
        skipped_filters, stream = dataset.id.read_direct_chunk(corner)
        assert not skipped_filters
        chunk = np.frombuffer(decode_plainly(stream, parameters), dataset.dtype).reshape(dataset.chunks)
        box = values[tuple(slice(start, start + size) for start, size in zip(corner, chunk.shape))]
        box[...] = chunk[tuple(map(slice, box.shape))]
    return values
