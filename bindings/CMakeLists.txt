find_package(Python 3.14 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 3.1 CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
foreach(instruction_set IN LISTS summax_instruction_sets)
  set(module _${instruction_set})
  pybind11_add_module(${module} NO_EXTRAS ${sources})
  summax_compile_for(${module} ${instruction_set})
  set_source_files_properties(module.cpp PROPERTIES
    COMPILE_DEFINITIONS "SUMMAX_MODULE=$<TARGET_PROPERTY:NAME>")
  install(TARGETS ${module} DESTINATION summax/_core)
endforeach()

pybind11_add_module(_cpu NO_EXTRAS cpu/cpu.cpp)
install(TARGETS _cpu DESTINATION summax/_core)
