"""Sets up pytest for every suite, under CTest or run by hand after a build."""

import os

import pytest

from support import PLUGIN_DIR

# HDF5 reads this once, when h5py or netCDF4 is first imported.
os.environ.setdefault("HDF5_PLUGIN_PATH", str(PLUGIN_DIR))

SKIP_STATUS = 77


def pytest_sessionfinish(session, exitstatus):
    """Tells CTest of a suite in which every test was skipped, so that it does not count as a pass."""
    outcomes = session.config.pluginmanager.get_plugin("terminalreporter").stats
    if exitstatus == pytest.ExitCode.OK and outcomes.get("skipped") and not outcomes.get("passed"):
        session.exitstatus = SKIP_STATUS


@pytest.fixture
def path(tmp_path):
    """A name for the test's HDF5 file."""
    return tmp_path / "field.h5"
