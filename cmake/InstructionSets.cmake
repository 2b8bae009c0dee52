# Eigen builds for different instruction sets share weak symbols, so each set gets its own binary.
set(SUMMAX_INSTRUCTION_SETS host CACHE STRING "host, all, portable or avx2")

set(summax_instruction_sets ${SUMMAX_INSTRUCTION_SETS})
if(SUMMAX_INSTRUCTION_SETS MATCHES "^(host|all)$")
  if(NOT CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    set(summax_instruction_sets portable)
  elseif(SUMMAX_INSTRUCTION_SETS STREQUAL "all" OR CMAKE_CROSSCOMPILING)
    set(summax_instruction_sets portable avx2)
  else()
    include(CheckCXXSourceRuns)
    check_cxx_source_runs([[int main() {
      return !(__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
               __builtin_cpu_supports("bmi2"));
    }]] SUMMAX_HOST_HAS_AVX2)
    if(SUMMAX_HOST_HAS_AVX2)
      set(summax_instruction_sets avx2)
    else()
      set(summax_instruction_sets portable)
    endif()
  endif()
elseif(NOT SUMMAX_INSTRUCTION_SETS MATCHES "^(portable|avx2)$")
  message(FATAL_ERROR "SUMMAX_INSTRUCTION_SETS is host, all, portable or avx2")
endif()

# Links one of the project's own binaries to the engine, compiled for `instruction_set`.
function(summax_compile_for target instruction_set)
  target_link_libraries(${target} PRIVATE summax::summax)
  # Never -ffast-math: forbidden states are real infinities.
  target_compile_options(${target} PRIVATE -Wall -Wextra -fno-math-errno -fno-trapping-math)
  if(instruction_set STREQUAL "avx2")
    target_compile_options(${target} PRIVATE -mavx2 -mfma -mbmi2)
  endif()
endfunction()
