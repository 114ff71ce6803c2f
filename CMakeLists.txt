cmake_minimum_required(VERSION 3.22)
project(wavecompress VERSION 1.0.0 LANGUAGES C)

option(WC_CUDA "Build the CUDA back end if a CUDA compiler is found" ON)
option(WC_PROGRAM "Build the program and the MPI library" ON)
option(WC_TESTS "Build the tests" ON)
option(WC_WERROR "Treat compiler warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_options("$<$<COMPILE_LANGUAGE:C>:-Wall;-Wextra;-Wshadow;-Wstrict-prototypes;-Wvla>")
if(WC_WERROR)
  add_compile_options("$<$<COMPILE_LANGUAGE:C>:-Werror>")
endif()

# Internal headers are included by their path: "codec/engine.h", "io/copy.h", "mpi/pipeline.h".
include_directories(src/include src .)

add_subdirectory(src/codec)
