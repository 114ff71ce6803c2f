"""Prints the plugin's folder, for other programs: export HDF5_PLUGIN_PATH=$(python -m wavecompress)"""

from . import PLUGIN_PATH

print(PLUGIN_PATH)
