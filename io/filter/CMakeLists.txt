add_library(wc_filter_parameters STATIC parameters.c)
target_link_libraries(wc_filter_parameters PUBLIC m)

if(WC_PROGRAM)
  add_library(wc_filter INTERFACE)
  target_link_libraries(wc_filter INTERFACE wc_filter_parameters wc_hdf5)
endif()
