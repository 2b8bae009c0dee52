find_package(Python 3.14 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 3.1 CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
# Each group's shared headers are compiled once. On two cores, `engine` takes as long as the rest.
set_source_files_properties(automatic.cpp eliminate.cpp map.cpp marginal_map.cpp
  PROPERTIES UNITY_GROUP engine)
set_source_files_properties(base.cpp icc.cpp model.cpp optima.cpp PROPERTIES UNITY_GROUP parts)
# GCC's usual allowance leaves the scanners' one-line functions as calls.
set_source_files_properties(formats.cpp PROPERTIES
  COMPILE_OPTIONS $<$<CXX_COMPILER_ID:GNU>:--param=inline-unit-growth=100>)
# Ninja's usual extra job would only slow the longest unit.
include(ProcessorCount)
ProcessorCount(cores)
if(cores GREATER 0)
  set_property(GLOBAL APPEND PROPERTY JOB_POOLS cores=${cores})
  set(CMAKE_JOB_POOL_COMPILE cores)
endif()
foreach(instruction_set IN LISTS summax_instruction_sets)
  set(module _${instruction_set})
  pybind11_add_module(${module} NO_EXTRAS ${sources})
  set_target_properties(${module} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  summax_compile_for(${module} ${instruction_set})
  set_source_files_properties(module.cpp PROPERTIES
    COMPILE_DEFINITIONS "SUMMAX_MODULE=$<TARGET_PROPERTY:NAME>")
  install(TARGETS ${module} DESTINATION summax/_core)
endforeach()

pybind11_add_module(_cpu NO_EXTRAS cpu/cpu.cpp)
install(TARGETS _cpu DESTINATION summax/_core)
