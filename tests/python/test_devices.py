"""Device arrays on the mock device. This checks the exchange, and says nothing of CUDA: see test_cupy.py."""

import sys
import weakref
from contextlib import nullcontext
from types import SimpleNamespace

import numpy as np
import pytest

from mock_gpu import LIBRARY, Array, Backend, OldArray
from support import smooth
from wavecompress import Error, _native, compress, decompress, release_memory

pytestmark = pytest.mark.skipif(not LIBRARY.exists(), reason="this build has no mock device, which needs MPI")

FIELD = smooth((12, 40, 60))
OPTIONS = {"abs": 0.01, "chunks": (5, 16, 32)}
PACKED = compress(FIELD, **OPTIONS)
DECODED = decompress(PACKED)

LAYOUTS = {
    "dense": lambda values: values.copy(),
    "with ghosts": lambda values: np.pad(values, 2)[2:-2, 2:-2, 2:-2],
    "Fortran": np.asfortranarray,
    "backwards": lambda values: values[::-1, :, ::-1].copy()[::-1, :, ::-1],
    "spaced": lambda values: values.repeat(2, axis=2)[:, :, ::2],
}


@pytest.fixture(autouse=True)
def backend(monkeypatch):
    monkeypatch.setattr(_native, "lib", mock := Backend())
    yield mock
    release_memory()


def packed_on_device(kind=Array):
    return kind(np.frombuffer(PACKED, "u1").copy())


@pytest.mark.parametrize("kind", [Array, OldArray])
@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_any_layout_in_and_out(kind, layout):
    packed = compress(kind(layout(FIELD)), **OPTIONS)
    assert packed.values.tobytes() == PACKED
    assert packed.values.base is None
    out = kind(layout(np.zeros_like(FIELD)))
    assert decompress(packed, out=out) is out
    assert np.array_equal(out.values, DECODED)


@pytest.mark.parametrize(
    "values", [FIELD.astype("i2"), FIELD.astype("f8")[0], FIELD[:0], FIELD[0, 0, 0, ...]]
)
@pytest.mark.parametrize("options", [{}, {"lossless": True, "effort": "fast"}, {"psnr": 70}])
def test_types_shapes_and_settings(values, options):
    packed, expected = compress(Array(values), **options), compress(values, **options)
    assert packed.values.tobytes() == expected
    np.testing.assert_array_equal(decompress(packed).values, decompress(expected), strict=True)


@pytest.mark.parametrize(
    "region", [np.s_[3:9, 10:, :33], np.s_[:, 7], np.s_[..., 5], np.s_[::-2, 3, 50:4:-3], (1, 2, 3)]
)
def test_regions(region):
    assert np.array_equal(decompress(packed_on_device(), region=region).values, DECODED[region])


def test_only_the_index_comes_to_the_host(backend):
    before = backend.mock.mock_gpu_bytes_to_host()
    values = smooth((24, 80, 120))
    packed = compress(Array(values), lossless=True)
    assert np.array_equal(decompress(packed).values, values)
    assert backend.mock.mock_gpu_bytes_to_host() - before < packed.values.size / 50


def test_between_host_and_device():
    assert compress(Array(FIELD), **OPTIONS, out=bytearray(FIELD.nbytes)) == PACKED
    assert (
        compress(FIELD.T.copy().T, **OPTIONS, out=Array(np.empty(FIELD.nbytes, "u1"))).values.tobytes()
        == PACKED
    )
    assert np.array_equal(decompress(PACKED, out=Array(np.empty_like(FIELD))).values, DECODED)
    for dtype in ("<f4", ">f4"):
        assert np.array_equal(decompress(packed_on_device(), out=np.empty(FIELD.shape, dtype, "F")), DECODED)


def test_a_buffer_with_gaps_or_in_the_way():
    assert np.array_equal(decompress(Array(packed_on_device().values.repeat(2)[::2])).values, DECODED)
    out = np.empty_like(FIELD)
    within = out.reshape(-1).view("u1")[: len(PACKED)]
    within[:] = packed_on_device().values
    assert np.array_equal(decompress(Array(within), out=Array(out)).values, DECODED)


def test_work_is_on_the_arrays_gpu_and_the_current_stream(backend, monkeypatch):
    stream = SimpleNamespace(ptr=0)
    cuda = SimpleNamespace(Device=nullcontext, get_current_stream=lambda: stream)
    cupy = SimpleNamespace(ndarray=Array, cuda=cuda, empty=lambda *form: Array(np.empty(*form), 3))
    monkeypatch.setitem(sys.modules, "cupy", cupy)
    array = Array(FIELD, 3)
    for stream.ptr in (0, 0x7000, 0, 0x7000):
        compress(array)
    assert array.streams == [1, 0x7000, 1, 0x7000]
    assert backend.opened == [(3, 0), (3, 0x7000)]
    release_memory()
    compress(array)
    assert len(backend.opened) == 3


def test_nothing_holds_on_to_an_array():
    array = Array(FIELD.copy())
    values = weakref.ref(array.values)
    compress(array)
    del array
    assert values() is None


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: compress(Array(FIELD > 0)), "bool of 8 bits is not supported"),
        (lambda: compress(SimpleNamespace(__cuda_array_interface__={})), "does not offer DLPack"),
        (lambda: decompress(Array(FIELD)), "must hold bytes"),
        (lambda: decompress(packed_on_device()[:-3]), "truncated"),
        (lambda: decompress(packed_on_device(), out=Array(FIELD[1:].copy())), "shape"),
        (lambda: decompress(packed_on_device(), out=Array(np.broadcast_to(FIELD, FIELD.shape))), "read-only"),
        (lambda: decompress(packed_on_device(), out=Array(FIELD.copy(), 1)), "on GPU 1, but"),
    ],
)
def test_refusals(call, cause):
    with pytest.raises(Error, match=cause):
        call()


def test_says_why_there_is_no_such_gpu(monkeypatch):
    monkeypatch.undo()
    with pytest.raises(Error, match=r"no GPU|no CUDA|driver"):
        compress(Array(FIELD, 999))
