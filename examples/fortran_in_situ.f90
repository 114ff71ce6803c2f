! Heat spreads over a periodic plate, and each rank appends its band straight from an array with ghost rows.
! Run again on the same file, with any number of ranks, it restarts from the last step there.
!
!     mpirun -n 4 fortran_in_situ plate.h5
program fortran_in_situ
  use, intrinsic :: iso_fortran_env, only: error_unit, int64, real32, real64
  use mpi_f08
  use wavecompress_mpi
  implicit none

  integer, parameter :: columns = 256, rows = 384, outputs = 2, steps_per_output = 20
  real(real32), allocatable :: plate(:, :)
  type(wc_shape) :: whole
  type(wc_mpi_block) :: band
  type(wc_mpi_file) :: file
  character(4096) :: path = "plate.h5"
  integer :: rank, ranks, first, last, output, step, status
  logical :: restarting

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)
  if (command_argument_count() > 0) call get_command_argument(1, path)

  first = rank * rows / ranks + 1
  last = (rank + 1) * rows / ranks
  allocate (plate(columns, first - 1:last + 1))
  whole = wc_shape(WC_FLOAT32_F, [integer(int64) :: columns, rows])
  band = wc_mpi_block(start=[integer(int64) :: 1, first], count=[integer(int64) :: columns, last - first + 1], &
                      ghost=[integer(int64) :: 0, 1])

  inquire (file=path, exist=restarting)
  call MPI_Bcast(restarting, 1, MPI_LOGICAL, 0, MPI_COMM_WORLD)
  if (restarting) then
    call restart()
  else
    call heat_a_spot()
  end if

  call wc_mpi_open(MPI_COMM_WORLD%MPI_VAL, path, WC_MPI_UPDATE_F, file, status)
  call check()
  do output = 1, outputs
    do step = 1, steps_per_output
      call diffuse()
    end do
    call wc_mpi_append(file, "temperature", wc_settings(WC_MODE_ABSOLUTE_F, 0.005_real64), whole, band, plate, &
                       status)
    call check()
  end do
  call wc_mpi_close(file, status)
  call check()
  call MPI_Finalize()

contains

  subroutine heat_a_spot()
    integer :: x, y
    do concurrent(x=1:columns, y=first:last)
      plate(x, y) = merge(400, 280, (x - 1 - columns / 2)**2 + (y - 1 - rows / 2)**2 < 40**2)
    end do
  end subroutine

  subroutine restart()
    type(wc_shape) :: stored
    call wc_mpi_open(MPI_COMM_WORLD%MPI_VAL, path, WC_MPI_READ_F, file, status)
    call check()
    call wc_mpi_shape(file, "temperature", stored, status)
    call check()
    call wc_mpi_read_step(file, "temperature", int(stored%size(size(stored%size))), whole, band, plate, status)
    call check()
    call wc_mpi_close(file, status)
    call check()
  end subroutine

  subroutine diffuse()
    integer :: above, below
    above = modulo(rank - 1, ranks)
    below = modulo(rank + 1, ranks)
    call MPI_Sendrecv(plate(:, first), columns, MPI_REAL4, above, 0, plate(:, last + 1), columns, MPI_REAL4, &
                      below, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE)
    call MPI_Sendrecv(plate(:, last), columns, MPI_REAL4, below, 0, plate(:, first - 1), columns, MPI_REAL4, &
                      above, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE)
    plate(:, first:last) = 0.2 * (plate(:, first:last) + plate(:, first - 1:last - 1) + &
                                  plate(:, first + 1:last + 1) + cshift(plate(:, first:last), 1) + &
                                  cshift(plate(:, first:last), -1))
  end subroutine

  ! Every rank has the same status, so all stop together.
  subroutine check()
    if (status == WC_OK_F) return
    if (rank == 0) write (error_unit, "(a)") wc_mpi_error()
    call MPI_Finalize()
    stop 1
  end subroutine

end program
