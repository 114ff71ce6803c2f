# Run by CPack. Links the plugin into the folders where each of Debian's HDF5 builds looks by default.

foreach(flavour serial openmpi mpich)
  set(folder ${CPACK_WC_HDF5_DIR}/${flavour}/plugins)
  file(RELATIVE_PATH plugin ${folder} ${CPACK_WC_PLUGIN})
  file(MAKE_DIRECTORY ${CPACK_TEMPORARY_DIRECTORY}${folder})
  file(CREATE_LINK ${plugin} ${CPACK_TEMPORARY_DIRECTORY}${folder}/libh5wavecompress.so SYMBOLIC)
endforeach()
