"""Hands the plugin to the HDF5 libraries of h5py and netCDF4, each of which may have its own."""

import ctypes
import importlib
from pathlib import Path

PLUGIN_PATH = str(Path(__file__).resolve().parent / "plugin")
"""The folder that holds the plugin, for HDF5_PLUGIN_PATH."""

# Extension modules that are linked to HDF5.
_HOSTS = ("netCDF4._netCDF4", "h5py.h5z")


def register() -> None:
    """Setting HDF5_PLUGIN_PATH instead would be too late for a loaded library, and hide its own plugins."""
    plugin = ctypes.CDLL(f"{PLUGIN_PATH}/libh5wavecompress.so")
    plugin.H5PLget_plugin_info.restype = ctypes.c_void_p
    filter_class = ctypes.c_void_p(plugin.H5PLget_plugin_info())
    for name in _HOSTS:
        try:
            module = importlib.import_module(name)
        except ImportError:
            continue
        # PyDLL keeps the interpreter's lock, so that other threads stay out of HDF5 meanwhile.
        if ctypes.PyDLL(module.__file__).H5Zregister(filter_class) < 0:
            raise ImportError(f"the HDF5 library of {name} refused the wavecompress filter")
