pkg_check_modules(PNG REQUIRED IMPORTED_TARGET libpng)
pkg_check_modules(KISSFFT REQUIRED IMPORTED_TARGET kissfft-float)

add_executable(wavecompress
               compress.c compress_plan.c compress_report.c crowding.c decompress.c filter_args.c flags.c help.c
               info.c json_output.c main.c numbers.c options.c progress.c resources.c rewrite.c session.c table.c
               tasks.c text.c verify.c verify_plan.c verify_quality.c verify_report.c
               page/chart.c page/page.c page/picture.c quality/fourier.c quality/measures.c quality/sample.c)
target_link_libraries(wavecompress PRIVATE wc_mpi wc_file PkgConfig::JSON_C PkgConfig::PNG PkgConfig::KISSFFT)
set_target_properties(wavecompress PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

install(TARGETS wavecompress)
install(FILES wavecompress.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
