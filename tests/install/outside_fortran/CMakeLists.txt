# A user's project in Fortran alone. The test copies fortran_in_situ.f90 here from the examples.
cmake_minimum_required(VERSION 3.22)
project(outside LANGUAGES Fortran)

find_package(wavecompress 1.0 REQUIRED)
find_package(MPI REQUIRED)

add_executable(fortran_in_situ fortran_in_situ.f90)
target_link_libraries(fortran_in_situ PRIVATE wavecompress::mpi_fortran MPI::MPI_Fortran)

add_executable(filter filter.f90)
target_link_libraries(filter PRIVATE wavecompress::fortran)
