"""An appended step follows what its dataset declares, and the record stays true of all steps."""

import h5py
import netCDF4
import numpy as np
import pytest

from scripted import ABSOLUTE, DEFAULT, LOSSLESS, POINTWISE, RELATIVE, Refusal, Run
from support import FILTER_ID, PROGRAM, awkward_bits, largest_error, run, smooth

SHAPE = (48, 64)


@pytest.fixture(scope="module")
def simulation():
    with Run() as process:
        yield process


def create_steps(path, dtype="f4", parameters=(0, 0, 0), attributes=None, **options):
    with h5py.File(path, "w") as file:
        options |= {"compression": FILTER_ID, "compression_opts": parameters, "maxshape": (None, *SHAPE)}
        dataset = file.create_dataset("p", (0, *SHAPE), dtype, chunks=(1, *SHAPE), **options)
        dataset.attrs.update(attributes or {})


def append_all(simulation, path, steps, *arguments, **settings):
    with simulation.opened(path):
        for values in steps:
            simulation.append("p", values, *arguments, **settings)
    return read(path)


def read(path):
    with h5py.File(path) as file:
        return file["p"][()], dict(file["p"].attrs)


def verify_against(path, steps):
    original = path.with_name("original.h5")
    with h5py.File(original, "w") as file:
        file["p"] = steps
    run(PROGRAM, "verify", original, path, "-d", "p")
    run(PROGRAM, "verify", path)


@pytest.mark.parametrize(
    "declaration",
    [
        {"attributes": {"_FillValue": np.float32(280.3)}},
        {"attributes": {"missing_value": [-1, 280.3]}},
        {"attributes": {"missing_value": "280.3"}},
        {"attributes": {"missing_value": [*range(12), 280.3]}},
        {"fillvalue": 280.3},
        {"parameters": (0, 0, 0, 1, 2803, 1)},
    ],
    ids=["attribute", "list", "text", "too_many", "property", "sentinel"],
)
def test_a_declared_fill_among_the_values(simulation, path, declaration):
    values = smooth(SHAPE)
    values[::3, ::5] = 280.3
    create_steps(path, **declaration)
    decoded, _ = append_all(simulation, path, [values], ABSOLUTE, 0.5)
    assert np.array_equal(decoded[0] == np.float32(280.3), values == np.float32(280.3))
    assert largest_error(values, decoded[0]) <= 0.5


def test_a_fill_that_an_earlier_step_gave(simulation, path):
    values = smooth(SHAPE)
    values[::3, ::5] = 280.25
    append_all(simulation, path, [values], ABSOLUTE, 0.5, fill=280.25)
    decoded, _ = append_all(simulation, path, [values], ABSOLUTE, 0.5)
    assert np.array_equal(decoded[1] == 280.25, values == 280.25)


@pytest.mark.parametrize(("mode", "bound"), [(ABSOLUTE, 0.25), (POINTWISE, 0.001)])
@pytest.mark.parametrize("efforts", [("fast", "default", "max", "fast"), ("default", "fast", "max", "fast")])
def test_steps_of_mixed_efforts_survive_a_copy(simulation, path, efforts, mode, bound):
    steps = np.array([np.clip(smooth(SHAPE, seed=k), 276.13 + k / 7, 283.71 - k / 7) for k in range(4)])
    for values, effort in zip(steps, efforts, strict=True):
        _, record = append_all(simulation, path, [values], mode, bound, effort=effort)
    assert record["wavecompress_bound"] == bound
    copy = path.with_name("copy.h5")
    run("h5repack", "-l", "p:CHUNK=4x24x64", path, copy)
    with h5py.File(copy) as file:
        written = file["p"].id.get_create_plist().get_filter(0)[2][0]
    assert written == (1 if mode == ABSOLUTE else 2) + (10 if efforts[0] == "fast" else 0)
    verify_against(copy, steps)


def test_the_default_fill_of_netcdf(simulation, path):
    values = ((smooth(SHAPE) - 269) * 10 - 32768).astype("i2")
    values[::3, ::5], values[1, 1] = -32767, -32768
    source = path.with_name("source.nc")
    with netCDF4.Dataset(source, "w") as file:
        file.set_fill_off()
        for name, size in zip("tyx", (None, *SHAPE), strict=True):
            file.createDimension(name, size)
        file.createVariable("p", "i2", ("t", "y", "x"))[0] = values
    run(PROGRAM, source, "-o", path, "-d", "p", "--abs", 20, "--chunk", "1x48x64")
    decoded, _ = append_all(simulation, path, [values], ABSOLUTE, 20)
    assert np.array_equal(decoded[1] == -32767, values == -32767)
    assert not np.array_equal(decoded[1], values)


@pytest.mark.parametrize(
    "limits", [{"valid_range": [276, 284]}, {"valid_min": 276, "valid_max": 284}], ids=len
)
def test_no_value_crosses_the_valid_range(simulation, path, limits):
    values = smooth(SHAPE)
    create_steps(path, attributes=limits)
    decoded, _ = append_all(simulation, path, [values], ABSOLUTE, 0.5)
    assert np.array_equal(abs(decoded[0] - 280) <= 4, abs(values - 280) <= 4)
    assert 0 < largest_error(values, decoded[0]) <= 0.5


@pytest.mark.parametrize("dtype", ["i8", "u8", "f2"])
def test_types_that_are_always_exact(simulation, path, dtype):
    steps = np.array([awkward_bits(SHAPE, dtype)[::way] for way in (1, -1)])
    decoded, record = append_all(simulation, path, steps, ABSOLUTE, 50)
    assert (decoded.dtype, decoded.tobytes()) == (dtype, steps.tobytes())
    assert record["wavecompress_mode"] == b"lossless"
    verify_against(path, steps)


def test_each_step_has_a_wild_value_of_its_own(simulation, path):
    steps = np.array([smooth(SHAPE, seed=number) for number in range(12)])
    steps[:, 7, 7] = 1e9 * np.arange(1, 13)
    steps[:, :3] = -np.arange(9000, 9012)[:, None, None]
    decoded, record = append_all(simulation, path, steps, DEFAULT)
    assert largest_error(steps, decoded) <= record["wavecompress_bound"] <= 1e-4 * 21
    assert not np.array_equal(steps[-1], decoded[-1])
    verify_against(path, steps)


def test_default_steps_that_get_bounds_of_every_kind(simulation, path):
    random = np.random.default_rng(1)
    decades = np.exp((smooth(SHAPE) - 280) * 2 + random.normal(0, 0.1, SHAPE)).astype("f4")
    counts = random.integers(0, 500, SHAPE).astype("f4")
    steps, modes = [counts, decades, np.zeros(SHAPE, "f4"), smooth(SHAPE), decades / 2, counts], []
    for values in steps:
        decoded, record = append_all(simulation, path, [values], DEFAULT)
        modes.append(record["wavecompress_mode"].decode())
        run(PROGRAM, "verify", path)
    assert modes == ["lossless", "pointwise", "pointwise", "absolute", "absolute", "absolute"]
    assert np.array_equal(decoded[5], counts)
    assert np.abs(decoded[4] / steps[4] - 1).max() <= 1e-4
    assert largest_error(steps, decoded) <= record["wavecompress_max_error"] <= record["wavecompress_bound"]
    verify_against(path, steps)


@pytest.mark.parametrize(
    ("parameters", "mode", "bound", "recorded"),
    [
        ((1, 1, 1), ABSOLUTE, 0.3, 0.1),
        ((1, 1, 1), ABSOLUTE, 0.05, 0.15),
        ((1, 1, 1), LOSSLESS, 0, 0.1),
        ((1, 1, 1), DEFAULT, 0, 0.103),
        ((2, 1, 3), POINTWISE, 0.002, 0.001),
        ((2, 1, 3), DEFAULT, 0, 0.001),
        (None, RELATIVE, 0.01, 0.41),
    ],
)
def test_a_copy_through_the_filter_stays_within_the_record(
    simulation, path, parameters, mode, bound, recorded
):
    if parameters:
        create_steps(path, parameters=parameters)
    steps = np.array([smooth(SHAPE), 2 * smooth(SHAPE)])
    _, record = append_all(simulation, path, steps, mode, bound, rewritable=not parameters)
    assert record["wavecompress_bound"] == pytest.approx(recorded, rel=0.03)
    copy = path.with_name("copy.h5")
    run("h5repack", "-l", "p:CHUNK=2x20x20", path, copy)
    scale = steps if record["wavecompress_mode"] == b"pointwise" else 1
    assert (np.abs(read(copy)[0].astype("f8") - steps) <= record["wavecompress_bound"] * scale).all()
    verify_against(copy, steps)


def test_a_filter_with_a_floor_is_refused_by_name(simulation, path):
    create_steps(path, parameters=(2, 1, 2, 3, 5, 2))
    with pytest.raises(Refusal, match="its filter has a floor"):
        append_all(simulation, path, [smooth(SHAPE)], POINTWISE, 0.01)
    with h5py.File(path) as file:
        assert len(file["p"]) == 0


def test_claims_that_a_step_breaks_are_renamed(simulation, path):
    values = smooth(SHAPE)
    source = path.with_name("source.nc")
    with netCDF4.Dataset(source, "w") as file:
        for name, size in zip("tyx", (None, *SHAPE), strict=True):
            file.createDimension(name, size)
        variable = file.createVariable("p", "f4", ("t", "y", "x"))
        variable[0] = values
        variable.setncatts(
            {"actual_range": [values.min(), values.max()], "minimum": values.min(), "units": "K"}
        )
    run(PROGRAM, source, "-o", path, "--chunk", "1x48x64")
    with h5py.File(path, "r+") as file:
        file["p"].attrs["mean"] = values.mean()
    for scaled, expected in ((values / 2 + 140, {"mean"}), (values + 5, {"mean", "actual_range"})):
        append_all(simulation, path, [scaled])
        with netCDF4.Dataset(path) as file:
            names = set(file["p"].ncattrs())
        for name in ("mean", "actual_range", "minimum", "units"):
            assert (name in names, f"wavecompress_was_{name}" in names) == (
                name not in expected,
                name in expected,
            )
    run(PROGRAM, "verify", path)


def test_a_second_pass_builds_on_the_record_of_all_steps(simulation, path):
    steps = np.array([smooth(SHAPE, seed=number) + 30 * number for number in range(3)])
    append_all(simulation, path, steps, ABSOLUTE, 0.25)
    again = path.with_name("again.h5")
    assert "changed" not in run(PROGRAM, path, "-o", again, "--recompress", "-d", "p", "--abs", 0.5).stderr
    record = read(again)[1]
    assert record["wavecompress_bound"] == 0.75
    assert read(path)[1]["wavecompress_points"] == steps.size
    assert list(read(path)[1]["wavecompress_range"]) == [steps.min(), steps.max()]
