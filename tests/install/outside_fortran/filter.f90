! Registers the filter, which needs no Fortran interface of HDF5's.
program filter
  use wavecompress
  implicit none
  integer :: hdferr
  call h5zregister_wavecompress_f(hdferr)
  if (hdferr /= 0) error stop
end program
