# `npm run test:native` configures this once for each sanitizer, since they cannot share a binary.
set(STREW_SANITIZER "" CACHE STRING "address (with UBSan and the fuzzers), thread, or nothing")

find_package(GTest)
if(NOT GTest_FOUND)
  if(STREW_SANITIZER)
    message(FATAL_ERROR "The native tests need GoogleTest (on Debian, libgtest-dev)")
  endif()
  return()
endif()

if(STREW_SANITIZER)
  set(flags -fsanitize=${STREW_SANITIZER})
  if(STREW_SANITIZER STREQUAL address)
    # vptr needs the sanitizers' C++ runtime, which would replace operator new before heap.cc can.
    list(APPEND flags -fsanitize=undefined -fno-sanitize=vptr -fno-sanitize-recover=all)
    # Tracing every comparison would slow the kernels' loops many times over.
    target_compile_options(strew PRIVATE -fsanitize=fuzzer-no-link -fno-sanitize-coverage=trace-cmp)
  endif()
  target_compile_options(strew PUBLIC ${flags} -O1 -gline-tables-only)
  # Linking as C leaves that runtime out; Clang 19 ignores -fno-sanitize-link-c++-runtime.
  target_link_options(strew PUBLIC ${flags} --driver-mode=gcc)
  target_link_libraries(strew PUBLIC $<IF:$<PLATFORM_ID:Darwin>,-lc++,-lstdc++> -lm)
  # Sanitizers switch on Highway's assertions, which would need its library.
  target_compile_definitions(strew PUBLIC HWY_IS_DEBUG_BUILD=0 _GLIBCXX_ASSERTIONS)
endif()

file(GLOB support CONFIGURE_DEPENDS support/*.cc)
file(GLOB tests CONFIGURE_DEPENDS *_test.cc)
if(STREW_SANITIZER STREQUAL thread)
  # Only ops use the pool.
  get_target_property(sources strew SOURCES)
  list(FILTER sources EXCLUDE REGEX "/(graph|bridges)/[^/]*$")
  set_target_properties(strew PROPERTIES SOURCES "${sources}")
  list(FILTER support EXCLUDE REGEX "/(graph|sketch)[^/]*$")
  set(tests large_test.cc regions_test.cc threads_test.cc)
endif()

add_library(support STATIC ${support})
target_include_directories(support PUBLIC .)
target_link_libraries(support PUBLIC strew)

add_executable(native-tests ${tests})
target_link_libraries(native-tests PRIVATE support GTest::gtest_main)
add_test(NAME native-tests COMMAND native-tests)

if(STREW_SANITIZER STREQUAL address)
  file(GLOB fuzzers CONFIGURE_DEPENDS fuzz/*.cc)
  foreach(source IN LISTS fuzzers)
    get_filename_component(name ${source} NAME_WE)
    add_executable(fuzz-${name} ${source})
    target_link_libraries(fuzz-${name} PRIVATE support)
    target_link_options(fuzz-${name} PRIVATE -fsanitize=fuzzer)
  endforeach()
endif()
