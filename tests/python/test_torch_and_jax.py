"""PyTorch's and JAX's arrays on a real GPU. Without one, or in a build without CUDA, these are skipped."""

import os

import numpy as np
import pytest

from support import smooth
from wavecompress import Error, compress, decompress
from wavecompress._native import Context

try:
    Context(gpu=0)
except Error as error:
    pytest.skip(str(error), allow_module_level=True)

# JAX would take most of the GPU's memory from the other tests.
os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
FIELD = smooth((70, 200, 300)).astype("f4")


@pytest.fixture(params=["torch", "jax"])
def library(request):
    """Its calls that move an array to the GPU and back."""
    module = pytest.importorskip(request.param)
    if request.param == "torch":
        return lambda values: module.from_numpy(values).cuda(), lambda tensor: tensor.cpu().numpy()
    return lambda values: module.device_put(values, module.devices("gpu")[0]), np.asarray


@pytest.mark.parametrize("effort", ["fast", "default"])
def test_the_bytes_and_values_are_the_cpus(library, effort):
    to_gpu, to_host = library
    values = to_gpu(FIELD)
    packed, expected = (compress(each, abs=0.01, effort=effort) for each in (values, FIELD))
    assert to_host(packed).tobytes() == expected
    restored = decompress(packed)
    assert (type(restored), restored.device) == (type(values), values.device)
    np.testing.assert_array_equal(to_host(restored), decompress(expected), strict=True)


@pytest.mark.parametrize("part", [np.s_[2:-2, 3:-3, 1:-1], np.s_[::-1, :, ::2], np.s_[:, 7], np.s_[:0]])
def test_regions(library, part):
    to_gpu, to_host = library
    packed = compress(to_gpu(FIELD), lossless=True)
    np.testing.assert_array_equal(to_host(decompress(packed, region=part)), FIELD[part], strict=True)


def test_a_transposed_tensor_with_a_gradient():
    torch = pytest.importorskip("torch")
    values = torch.from_numpy(FIELD).cuda().requires_grad_().permute(2, 1, 0)
    assert compress(values, abs=0.01).cpu().numpy().tobytes() == compress(FIELD.T, abs=0.01)


def test_waits_for_what_is_queued_on_torchs_stream():
    torch = pytest.importorskip("torch")
    source = torch.from_numpy(FIELD).cuda()
    values, out = torch.zeros_like(source), torch.empty_like(source)
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        # A first call allocates, which may wait for the whole device.
        decompress(compress(source + 1, lossless=True))
        torch.cuda._sleep(200_000_000)
        values.copy_(source)
        packed = compress(values, lossless=True)
        torch.cuda._sleep(200_000_000)
        out.zero_()
        decompress(packed, out=out)
    torch.cuda.synchronize()
    assert np.array_equal(out.cpu().numpy(), FIELD)
