# wc_codec is the CPU codec on one thread, which is all that the filter plugin links.
# wc_core adds OpenMP, CUDA and the buffer calls.
add_library(wc_codec INTERFACE)
add_library(wc_core INTERFACE)
