"""Error-bounded compression of scientific fields in HDF5.

Importing this package lets h5py, netCDF4 and xarray read wavecompress datasets. To write them:

    file.create_dataset("field", data=values, **wavecompress.Filter(abs=1e-3))
"""

from importlib.metadata import version

from ._filter import FILTER_ID, Filter
from ._plugin import PLUGIN_PATH, register

__all__ = ["FILTER_ID", "PLUGIN_PATH", "Filter"]
__version__ = version(__name__)

register()
