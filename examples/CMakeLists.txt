add_executable(simulate simulate.c)
target_link_libraries(simulate PRIVATE wc_hdf5 m)

if(HDF5_IS_PARALLEL)
  add_executable(parallel_filter parallel_filter.c)
  target_link_libraries(parallel_filter PRIVATE wavecompress_hdf5 wc_hdf5 m)
endif()

if(WC_HAVE_FORTRAN)
  # HDF5's Fortran interface is optional, and suits only the compiler that built it.
  find_package(HDF5 QUIET COMPONENTS C Fortran)
  if(TARGET hdf5::hdf5_fortran)
    include(CheckSourceCompiles)
    set(CMAKE_REQUIRED_LIBRARIES hdf5::hdf5_fortran)
    check_source_compiles(Fortran "use hdf5\nend" WC_HDF5_FORTRAN_WORKS SRC_EXT f90)
  endif()
  if(WC_HDF5_FORTRAN_WORKS)
    add_executable(fortran_filter fortran_filter.f90)
    target_link_libraries(fortran_filter PRIVATE wavecompress_fortran hdf5::hdf5_fortran wc_hdf5)
  endif()
endif()

wc_add_parts(in_situ)
