! Writes a field through the filter, with land marked by a sentinel, and reads it back.
!
!     fortran_filter sea.h5
program fortran_filter
  use, intrinsic :: iso_fortran_env, only: real64
  use hdf5
  use wavecompress
  implicit none

  integer, parameter :: nx = 360, ny = 180
  integer(hsize_t), parameter :: dims(2) = [nx, ny]
  real, parameter :: land = -999.125
  real, save :: temperature(nx, ny), decoded(nx, ny)
  character(4096) :: path = "sea.h5"
  integer :: i, j

  if (command_argument_count() > 0) call get_command_argument(1, path)
  do concurrent(i=1:nx, j=1:ny)
    temperature(i, j) = 275 + 25 * sin(j * 3.14159 / ny) + cos(i / 9.0) * sin(j / 7.0)
  end do
  temperature(100:160, 40:120) = land

  call write_field()
  call read_field()

contains

  subroutine write_field()
    integer(hid_t) :: file, space, dcpl, dataset
    integer :: hdferr
    call h5open_f(hdferr)
    call h5pcreate_f(H5P_DATASET_CREATE_F, dcpl, hdferr)
    call h5pset_chunk_f(dcpl, 2, dims, hdferr)
    call h5pset_wavecompress_f(dcpl, H5Z_WAVECOMPRESS_ABSOLUTE_F, 0.005_real64, hdferr)
    call check(hdferr)
    call h5pset_wavecompress_sentinel_f(dcpl, real(land, real64), hdferr)
    call check(hdferr)

    call h5fcreate_f(trim(path), H5F_ACC_TRUNC_F, file, hdferr)
    call h5screate_simple_f(2, dims, space, hdferr)
    call h5dcreate_f(file, "temperature", H5T_NATIVE_REAL, space, dataset, hdferr, dcpl)
    call h5dwrite_f(dataset, H5T_NATIVE_REAL, temperature, dims, hdferr)
    call check(hdferr)
    call h5dclose_f(dataset, hdferr)
    call check(hdferr)
    call h5sclose_f(space, hdferr)
    call h5pclose_f(dcpl, hdferr)
    call h5fclose_f(file, hdferr)
    call check(hdferr)
  end subroutine

  subroutine read_field()
    integer(hid_t) :: file, dcpl, dataset
    integer :: hdferr, mode
    real(real64) :: bound, error
    ! A program that only reads needs this one call, or the plugin.
    call h5zregister_wavecompress_f(hdferr)
    call h5fopen_f(trim(path), H5F_ACC_RDONLY_F, file, hdferr)
    call h5dopen_f(file, "temperature", dataset, hdferr)
    call h5dread_f(dataset, H5T_NATIVE_REAL, decoded, dims, hdferr)
    call check(hdferr)
    call h5dget_create_plist_f(dataset, dcpl, hdferr)
    call h5pget_wavecompress_f(dcpl, mode, bound, hdferr)
    call check(hdferr)

    error = maxval(abs(real(decoded, real64) - temperature))
    print '(a, i0, 2(a, es10.4))', "mode ", mode, ", bound ", bound, ", largest error ", error
    if (error > bound) error stop "the bound was missed"
    call h5pclose_f(dcpl, hdferr)
    call h5dclose_f(dataset, hdferr)
    call h5fclose_f(file, hdferr)
  end subroutine

  subroutine check(hdferr)
    integer, intent(in) :: hdferr
    if (hdferr < 0) error stop "an HDF5 call failed"
  end subroutine

end program
