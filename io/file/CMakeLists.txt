add_library(wc_file STATIC
            attributes.c compare.c contents.c copier.c dataset_info.c elsewhere.c excerpt.c fills.c format.c
            hdf.c input.c inspection.c inventory.c meaning.c patterns.c record.c references.c roles.c selection.c
            shell.c slabs.c storage.c values.c)
target_compile_definitions(wc_file PUBLIC _GNU_SOURCE)
target_link_libraries(wc_file PUBLIC wc_field wc_filter m)
