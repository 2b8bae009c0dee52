file(GLOB sources CONFIGURE_DEPENDS *.cpp)
# These use the whole engine, which is then compiled once for all of them.
set_source_files_properties(driver_test.cpp map_test.cpp memory_test.cpp threads_test.cpp
  PROPERTIES UNITY_GROUP engine)
foreach(instruction_set IN LISTS summax_instruction_sets)
  set(binary summax_tests_${instruction_set})
  add_executable(${binary} ${sources})
  set_target_properties(${binary} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  summax_compile_for(${binary} ${instruction_set})
  # Tests are short, so compiling them is the larger cost.
  target_compile_options(${binary} PRIVATE -O1 -UNDEBUG -D_GLIBCXX_ASSERTIONS)
  if(SUMMAX_SANITIZE)
    target_compile_options(${binary} PRIVATE -fsanitize=${SUMMAX_SANITIZE} -fno-sanitize-recover=all)
    target_link_options(${binary} PRIVATE -fsanitize=${SUMMAX_SANITIZE})
  endif()
  add_test(NAME ${binary} COMMAND ${binary})
endforeach()
