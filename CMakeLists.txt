# `npm run build` drives this file for wasm. Configured natively, it builds src/ as a static library.
cmake_minimum_required(VERSION 3.20)
project(strew LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

find_path(HIGHWAY_INCLUDE_DIR hwy/highway.h REQUIRED DOC "The folder that holds hwy/highway.h")

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cc)

# One target means Highway's headers suffice. Without contraction every build rounds alike.
add_library(strew_options INTERFACE)
target_include_directories(strew_options INTERFACE src)
target_include_directories(strew_options SYSTEM INTERFACE ${HIGHWAY_INCLUDE_DIR})
target_compile_definitions(strew_options INTERFACE HWY_COMPILE_ONLY_STATIC)
target_compile_options(strew_options INTERFACE -ffp-contract=off -Wall -Wextra)

if(NOT EMSCRIPTEN)
  find_package(Threads REQUIRED)
  add_library(strew STATIC ${sources})
  target_compile_definitions(strew PUBLIC STREW_THREADS)
  target_link_libraries(strew PUBLIC strew_options Threads::Threads)
  if(EXISTS ${PROJECT_SOURCE_DIR}/tests/native/CMakeLists.txt)
    enable_testing()
    add_subdirectory(tests/native)
  endif()
  return()
endif()

file(GLOB bindings CONFIGURE_DEPENDS bindings/*.cc)

# Time goes to the kernels, which are vectorised and unrolled by hand. The rest is built for size.
file(GLOB kernels src/kernels/*.cc)
set_source_files_properties(${kernels} PROPERTIES
  COMPILE_OPTIONS "-O2;-fno-lto;-fno-vectorize;-fno-slp-vectorize;-fno-unroll-loops")

target_compile_definitions(strew_options INTERFACE NDEBUG)
target_compile_options(strew_options INTERFACE -Oz -flto -msimd128 -fwasm-exceptions)
set(embind_library ${PROJECT_SOURCE_DIR}/tools/build/embind.library.js)
target_link_libraries(strew_options INTERFACE embind --js-library=${embind_library})
set_target_properties(strew_options PROPERTIES INTERFACE_LINK_DEPENDS ${embind_library})
target_link_options(strew_options INTERFACE
  -Oz -msimd128 -fwasm-exceptions --no-entry
  -Wno-version-check
  # The glue knows no host: web/load fetches and compiles the module, and starts the workers.
  -sMODULARIZE -sEXPORT_NAME=createModule -sFILESYSTEM=0 -sPOLYFILL=0
  -sINCOMING_MODULE_JS_API=instantiateWasm -sEXPORTED_RUNTIME_METHODS=wasmMemory
  # No eval, for strict content security policies and edge runtimes.
  -sDYNAMIC_EXECUTION=0 -sEMBIND_AOT
  -sSTACK_SIZE=512KB -sINITIAL_MEMORY=2MB
  -sALLOW_MEMORY_GROWTH -sMAXIMUM_MEMORY=4GB -sABORTING_MALLOC=0)

set(CMAKE_EXECUTABLE_SUFFIX .cjs)

add_executable(strew ${sources} ${bindings})
target_link_libraries(strew PRIVATE strew_options)
target_link_options(strew PRIVATE -sENVIRONMENT=web --emit-tsd=strew.d.ts --profiling-funcs)

# Sorted by name, the instances of a template lie side by side, and gzip to less.
execute_process(COMMAND ${EMSCRIPTEN_ROOT_PATH}/em-config BINARYEN_ROOT
  OUTPUT_VARIABLE binaryen OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
add_custom_command(TARGET strew POST_BUILD COMMAND ${binaryen}/bin/wasm-opt strew.wasm -o strew.wasm
  --enable-simd --enable-exception-handling --enable-bulk-memory --enable-sign-ext
  --enable-nontrapping-float-to-int --enable-mutable-globals --enable-multivalue
  --enable-reference-types --reorder-functions-by-name --strip-debug)

set(spawn_hook ${PROJECT_SOURCE_DIR}/tools/build/spawn-worker.pre.js)
add_executable(strew-threads ${sources} ${bindings})
target_link_libraries(strew-threads PRIVATE strew_options)
target_compile_definitions(strew-threads PRIVATE STREW_THREADS)
target_compile_options(strew-threads PRIVATE -pthread)
target_link_options(strew-threads PRIVATE
  -pthread -Wno-pthreads-mem-growth -sENVIRONMENT=web,worker -sDEFAULT_PTHREAD_STACK_SIZE=512KB
  -sPTHREAD_POOL_SIZE=Module.workerCount -sPTHREAD_POOL_SIZE_STRICT=2 --pre-js=${spawn_hook})
set_target_properties(strew-threads PROPERTIES LINK_DEPENDS ${spawn_hook})
