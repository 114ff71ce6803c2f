"""The main job's input, and the check of its output."""

import h5py

from support import PROGRAM, largest_error, run, smooth

BOUND = 0.01
OPTIONS = ("--abs", BOUND, "--chunk", "16x16x16")


def write_field(path, shape=(64, 64, 64), seed=0):
    with h5py.File(path, "w") as file:
        file["field"] = smooth(shape, seed=seed)
    return path


def stored_chunks(path):
    with h5py.File(path) as file:
        field = file["field"]
        return [field.id.read_direct_chunk([axis.start for axis in box]) for box in field.iter_chunks()]


def assert_as_from_one_rank(original, compressed):
    with h5py.File(original) as before, h5py.File(compressed) as after:
        assert largest_error(before["field"][...], after["field"][...]) <= BOUND
    reference = compressed.with_name("one-rank.h5")
    run(PROGRAM, original, "-o", reference, *OPTIONS)
    assert stored_chunks(compressed) == stored_chunks(reference)
    reference.unlink()
