add_library(wc_file STATIC
  attributes.c blocks.c compare.c contents.c copier.c dataset.c elsewhere.c excerpt.c fills.c hdf.c inventory.c meaning.c
  patterns.c record.c references.c roles.c selection.c shell.c source.c storage.c values.c)
target_compile_definitions(wc_file PUBLIC _GNU_SOURCE)
target_link_libraries(wc_file PUBLIC wc_core wc_filter wc_hdf5 m)
