add_executable(bench_buffer_calls buffer_calls.c)
target_link_libraries(bench_buffer_calls PRIVATE wc_core)

add_executable(bench_rank_zero rank_zero.c)
target_link_libraries(bench_rank_zero PRIVATE wc_mpi)

if(WC_HAVE_CUDA)
  add_executable(bench_device device.c)
  target_link_libraries(bench_device PRIVATE wc_core CUDA::cudart_static)
endif()

if(WC_HAVE_CUDA AND HDF5_IS_PARALLEL)
  add_executable(bench_in_situ in_situ.cu)
  target_compile_definitions(bench_in_situ PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
  target_link_libraries(bench_in_situ PRIVATE wavecompress_mpi wc_hdf5)
endif()
