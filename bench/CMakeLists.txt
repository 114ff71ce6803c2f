if(WC_HAVE_CUDA)
  add_executable(bench_device device.c)
  target_link_libraries(bench_device PRIVATE wc_core CUDA::cudart_static)
endif()
