add_library(transforms_bare STATIC bare.c)
target_link_libraries(transforms_bare PUBLIC codec_cases)

add_executable(run_transform run_transform.c)
target_link_libraries(run_transform PRIVATE transforms_bare)
wc_add_pytest(transforms_reference test_transforms_reference.py)

add_custom_target(transforms_tests DEPENDS run_transform)
foreach(suite lloyd seamless steps table_text)
  wc_add_cmocka_test(transforms_${suite} SOURCES test_${suite}.c LIBRARIES transforms_bare codec_fixture)
  add_dependencies(transforms_tests test_transforms_${suite})
endforeach()
