generate_dummy_static_lib(LIB_NAME cblas GENERATOR cblas.cmake)
add_definitions(-DPADDLE_USE_OPENBLAS)

# Whatever OpenBLAS is lying around wins. With none, the vendored copy is built without a word.
find_library(OPENBLAS_LIB openblas)
if(OPENBLAS_LIB)
  set(CBLAS_PROVIDER OPENBLAS)
  target_link_libraries(cblas ${OPENBLAS_LIB})
else()
  set(CBLAS_PROVIDER EXTERN_OPENBLAS)
  add_custom_target(extern_openblas COMMAND false)
  add_dependencies(cblas extern_openblas)
endif()
