# The plain decoder links to nothing of ours.
add_library(plain_decoder STATIC
            plain/attempt.c plain/classic.c plain/coefficients.c plain/containers.c plain/contexts.c
            plain/conventions.c plain/description.c plain/fitted.c plain/frame.c plain/levels.c plain/mask.c
            plain/model.c plain/residuals.c plain/restore.c)
target_compile_options(plain_decoder PRIVATE -ffp-contract=off)
target_link_libraries(plain_decoder PUBLIC m)

add_library(format_inventor STATIC invented/buffer.c invented/chunk.c invented/inventor.c invented/model.c
                                   invented/parts.c)
target_include_directories(format_inventor PRIVATE ../codec)
target_link_libraries(format_inventor PUBLIC plain_decoder)

wc_add_cmocka_test(format_agreement SOURCES test_agreement.c alter.c LIBRARIES format_inventor codec_fixture)
