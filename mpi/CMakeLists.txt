add_library(wc_mpi STATIC
            budget.c compress.c damage.c decode_tile.c decoder.c decompress.c delivery.c encoder.c file_feed.c
            halo.c job.c journal.c output.c placement.c resume.c rounds.c sample.c schedule.c slice.c
            statistics.c store.c team.c tiling.c verify.c writer.c)
target_link_libraries(wc_mpi PUBLIC wc_field wc_filter MPI::MPI_C PRIVATE OpenMP::OpenMP_C Threads::Threads m)
