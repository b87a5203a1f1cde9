# A Python generator writes enough files to measure a compiler cache by.
execute_process(
  COMMAND "${PYTHON_EXECUTABLE}" "${CMAKE_CURRENT_SOURCE_DIR}/stand_in/fillers.py"
  WORKING_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}" COMMAND_ERROR_IS_FATAL ANY)
file(GLOB fillers "${CMAKE_CURRENT_BINARY_DIR}/filler*.cc")

add_library(phi_core SHARED stand_in/linalg.cc ${fillers})
target_link_libraries(phi_core cblas)
target_compile_definitions(phi_core PUBLIC PHI_INNER)
add_dependencies(phi_core third_party)

# This has the names of Paddle's functions, and none of their code.
add_library(common SHARED stand_in/exports.c)

# This library is empty. It exists only so that linking it loads phi_core.
file(WRITE "${CMAKE_CURRENT_BINARY_DIR}/empty.cc" "")
add_library(phi SHARED "${CMAKE_CURRENT_BINARY_DIR}/empty.cc")
target_link_libraries(phi phi_core)

# Built for the target, then run by its path, out of CMAKE_CROSSCOMPILING_EMULATOR's reach.
add_executable(eager_generator stand_in/generator.cc)
target_link_libraries(eager_generator phi_core ${PYTHON_LIBRARIES})
add_custom_command(
  OUTPUT generated.h
  COMMAND ${CMAKE_COMMAND} -E env "${CMAKE_CURRENT_BINARY_DIR}/eager_generator" > generated.h
  DEPENDS eager_generator)

add_library(paddle SHARED stand_in/module.cc fluid/pybind/sot/eval_frame.c generated.h)
target_include_directories(paddle PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(paddle phi)
add_dependencies(paddle python)

add_custom_target(check_symbol ALL COMMAND nm -D $<TARGET_FILE:paddle> > symbols.txt DEPENDS paddle)
