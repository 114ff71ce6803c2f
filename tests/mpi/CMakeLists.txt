# The tests describe fields with the first members by position and the others by name.
add_compile_options(-Wno-missing-field-initializers)

add_library(mpi_fixture STATIC fixture.c reference.c runs.c)
target_include_directories(mpi_fixture INTERFACE .)
target_link_libraries(mpi_fixture PUBLIC wc_mpi MPI::MPI_C PkgConfig::CMOCKA m)

wc_add_cmocka_test(mpi_same_bytes SOURCES test_same_bytes.c LIBRARIES mpi_fixture RANKS 8)
wc_add_test(mpi_same_bytes_64 COMMAND test_mpi_same_bytes all_ranks_read_each_point_once RANKS 64)
wc_add_cmocka_test(mpi_fields SOURCES test_fields.c LIBRARIES mpi_fixture RANKS 4)
wc_add_cmocka_test(mpi_reading SOURCES test_reading.c LIBRARIES mpi_fixture RANKS 4)
wc_add_cmocka_test(mpi_resume SOURCES test_resume.c LIBRARIES mpi_fixture RANKS 3)
wc_add_cmocka_test(mpi_memory SOURCES test_memory.c LIBRARIES mpi_fixture RANKS 2)
wc_add_cmocka_test(mpi_tiling SOURCES test_tiling.c LIBRARIES wc_mpi)
wc_add_cmocka_test(mpi_write_queue SOURCES test_write_queue.c LIBRARIES wc_mpi)
wc_add_cmocka_test(mpi_turns SOURCES test_turns.c LIBRARIES mpi_fixture RANKS 18)
wc_add_cmocka_test(mpi_waits SOURCES test_waits.c LIBRARIES mpi_fixture RANKS 4)
wc_add_cmocka_test(mpi_device_choice SOURCES test_device_choice.c LIBRARIES wc_mpi)
wc_add_cmocka_test(mpi_in_situ SOURCES in_situ/test_in_situ.c blocks.c LIBRARIES wc_in_situ mpi_fixture RANKS 8)
wc_add_cmocka_test(mpi_targets SOURCES test_targets.c blocks.c LIBRARIES wc_in_situ mpi_fixture RANKS 4)
wc_add_cmocka_test(mpi_seamless SOURCES test_seamless.c blocks.c LIBRARIES wc_in_situ mpi_fixture RANKS 6 64)
wc_add_cmocka_test(mpi_errors SOURCES in_situ/test_mpi_errors.c blocks.c LIBRARIES wc_in_situ mpi_fixture RANKS 2)
wc_add_cmocka_test(mpi_host_state SOURCES in_situ/test_host_state.c blocks.c LIBRARIES wc_in_situ mpi_fixture RANKS 2)
wc_add_cmocka_test(mpi_gpu SOURCES test_device.c blocks.c LIBRARIES wc_in_situ mpi_fixture RANKS 4)

function(wc_intercept target)
  list(TRANSFORM ARGN PREPEND LINKER:--wrap=)
  target_link_options(${target} PRIVATE ${ARGN})
endfunction()

wc_intercept(test_mpi_reading libdeflate_zlib_decompress)

wc_add_cmocka_test(mpi_long_reads SOURCES test_long_reads.c LIBRARIES mpi_fixture RANKS 4)
wc_intercept(test_mpi_long_reads wc_raw_read_threaded wc_create_unnamed_file)

wc_add_cmocka_test(mpi_failures SOURCES test_failures.c faults.c LIBRARIES mpi_fixture RANKS 3)
wc_add_cmocka_test(mpi_in_situ_failures SOURCES in_situ/test_in_situ_failures.c blocks.c faults.c
                   LIBRARIES wc_in_situ mpi_fixture RANKS 2)
foreach(target test_mpi_failures test_mpi_in_situ_failures)
  wc_intercept(${target} malloc calloc realloc H5Dread H5Dwrite_chunk pread pread64 pwrite
               pwrite64 fdatasync)
endforeach()

wc_add_cmocka_test(mpi_mock_device SOURCES test_device.c blocks.c mock_device.c LIBRARIES wc_in_situ mpi_fixture
                   RANKS 4)
target_compile_definitions(test_mpi_mock_device PRIVATE MOCK_DEVICE)
wc_add_cmocka_test(codec_strides_mock_device SOURCES ../src/api/test_strides.c mock_device.c
                   LIBRARIES codec_fixture mpi_fixture)
target_compile_definitions(test_codec_strides_mock_device PRIVATE MOCK_DEVICE)
