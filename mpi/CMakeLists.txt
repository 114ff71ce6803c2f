add_library(wc_mpi STATIC
            array.c budget.c compress.c cuda_aware.c damage.c decode_tile.c decoder.c decompress.c delivery.c
            encoder.c exchange.c file_feed.c fitting.c halo.c hash.c holding.c job.c journal.c output.c
            placement.c resume.c rounds.c sample.c schedule.c slice.c statistics.c store.c team.c tiling.c vault.c
            verify.c writer.c
            seamless/build.c seamless/feed.c seamless/plan.c seamless/territory.c seamless/windows.c)
target_link_libraries(wc_mpi PUBLIC wc_field wc_filter MPI::MPI_C PRIVATE OpenMP::OpenMP_C Threads::Threads m)

add_library(wc_in_situ OBJECT
            in_situ/entry.c in_situ/file.c in_situ/memory_feed.c in_situ/read.c
            in_situ/remainders.c in_situ/write.c)
target_link_libraries(wc_in_situ PUBLIC wc_mpi wc_file)

# Exports the calls of wavecompress_mpi.h alone; the defaults and names come from the main library.
add_library(wavecompress_mpi SHARED)
target_link_libraries(wavecompress_mpi PRIVATE wc_in_situ PUBLIC wavecompress_library MPI::MPI_C)
target_link_options(wavecompress_mpi PRIVATE LINKER:--exclude-libs,ALL)
