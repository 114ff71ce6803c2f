"""Summarises a compressed netCDF file with xarray.

Usage: wavecompress climate.nc && python with_xarray.py climate.wc.nc
"""

import sys

import xarray

import wavecompress  # noqa: F401  Importing it is all that reading needs.

with xarray.open_dataset(sys.argv[1], engine="netcdf4") as dataset:
    for name, variable in dataset.data_vars.items():
        print(f"{name}: {dict(variable.sizes)}, mean {float(variable.mean()):.2f}")
