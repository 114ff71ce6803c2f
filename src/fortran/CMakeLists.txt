# Static, as it suits only the compiler that built it.
add_library(wavecompress_fortran STATIC wavecompress.f90)
set_target_properties(wavecompress_fortran PROPERTIES Fortran_MODULE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/modules)
target_include_directories(wavecompress_fortran INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_BINARY_DIR}/modules>)
target_link_libraries(wavecompress_fortran PUBLIC wavecompress_hdf5)
target_compile_options(wavecompress_fortran PRIVATE
                       "$<$<Fortran_COMPILER_ID:GNU>:-std=f2018;-Wall;$<$<BOOL:${WC_WERROR}>:-Werror>>")
