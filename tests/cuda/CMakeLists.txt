# The codec's own tests also run on a GPU where there is one. These need it, and report a skip without.
if(WC_HAVE_CUDA)
  wc_add_cmocka_test(cuda SOURCES test_cuda.c LIBRARIES codec_fixture CUDA::cudart_static)
else()
  wc_add_test(cuda COMMAND sh -c "echo This build has no CUDA. && exit 77")
endif()
