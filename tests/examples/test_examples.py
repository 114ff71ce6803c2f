"""The compiled examples, checked by h5py."""

import h5py
import numpy as np
import pytest

from support import BUILD_DIR, largest_error, run


def example(name, needs):
    program = BUILD_DIR / "examples" / name
    if not program.exists():
        pytest.skip(f"this build has no {needs}")
    return program


def assert_is_the_plates_history(path, bound):
    y, x = np.indices((384, 256))
    plate = np.where(np.hypot(y - 192, x - 128) < 40, 400.0, 280.0)
    with h5py.File(path) as file:
        assert len(file["temperature"]) == 4
        assert file["temperature"].id.get_storage_size() < file["temperature"].nbytes / 10
        for written in file["temperature"]:
            for _ in range(20):
                plate = (plate + sum(np.roll(plate, step, axis) for step in (-1, 1) for axis in (0, 1))) / 5
            # The examples compute in float32, and this in float64.
            assert largest_error(plate, written) <= bound + 0.002


def simulate_and_restart(program, path):
    run(program, path, ranks=3)
    run(program, path, ranks=2)
    # Steps after the restart begin from decoded values.
    assert_is_the_plates_history(path, 2 * 0.005)


def test_parallel_filter(path):
    run(example("parallel_filter", "parallel HDF5"), path, ranks=3)
    assert_is_the_plates_history(path, 0.005)


def test_gpu_in_situ(tmp_path, path):
    program = example("gpu_in_situ", "CUDA")
    if run(program, tmp_path / "trial.h5", ranks=1, status=None).returncode == 77:
        pytest.skip("there is no GPU")
    simulate_and_restart(program, path)


def test_fortran_in_situ(path):
    simulate_and_restart(example("fortran_in_situ", "Fortran MPI"), path)


def test_fortran_filter(path):
    assert "mode 1, bound 5.0000E-03" in run(example("fortran_filter", "Fortran HDF5"), path).stdout
    j, i = np.indices((180, 360)) + 1
    expected = 275 + 25 * np.sin(j * 3.14159 / 180) + np.cos(i / 9) * np.sin(j / 7)
    expected[39:120, 99:160] = -999.125
    with h5py.File(path) as file:
        written = file["temperature"][...]
    assert largest_error(expected, written) <= 0.005 + 0.0001
    assert np.array_equal(written == -999.125, expected < 0)
