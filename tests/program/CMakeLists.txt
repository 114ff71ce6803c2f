foreach(suite usage files sources values failures verify quality excerpts transforms targets sweep)
  wc_add_pytest(program_${suite} test_program_${suite}.py)
endforeach()

wc_add_cmocka_test(program_crowding SOURCES test_crowding.c ${PROJECT_SOURCE_DIR}/src/cli/crowding.c
                   LIBRARIES wc_hdf5 MPI::MPI_C)
wc_add_cmocka_test(program_gpu_fourier SOURCES test_gpu_fourier.c LIBRARIES wc_quality)
