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

# The registry's list: src/ops/defs/gather_reduce.cc defines GatherReduceOps.
file(GLOB op_files CONFIGURE_DEPENDS src/ops/defs/*.cc)
foreach(op_file IN LISTS op_files)
  get_filename_component(stem ${op_file} NAME_WE)
  string(REPLACE "_" ";" words ${stem})
  string(APPEND op_list "STREW_OP_FILE(")
  foreach(word IN LISTS words)
    string(SUBSTRING ${word} 0 1 initial)
    string(SUBSTRING ${word} 1 -1 rest)
    string(TOUPPER ${initial} initial)
    string(APPEND op_list ${initial}${rest})
  endforeach()
  string(APPEND op_list "Ops)\n")
endforeach()
file(CONFIGURE OUTPUT generated/op_files.inc CONTENT "${op_list}")

# Most of the time that a small file takes to compile would go to these.
set(common_headers <algorithm> <atomic> <memory> <span> <string_view> <utility>)

# One target means Highway's headers suffice. Without contraction every build rounds alike.
add_library(strew_options INTERFACE)
target_include_directories(strew_options INTERFACE src ${PROJECT_BINARY_DIR}/generated)
target_include_directories(strew_options SYSTEM INTERFACE ${HIGHWAY_INCLUDE_DIR})
target_compile_definitions(strew_options INTERFACE HWY_COMPILE_ONLY_STATIC)
target_compile_options(strew_options INTERFACE -ffp-contract=off -Wall -Wextra)

if(NOT EMSCRIPTEN)
  find_package(Threads REQUIRED)
  add_library(strew STATIC ${sources})
  target_compile_definitions(strew PUBLIC STREW_THREADS)
  target_precompile_headers(strew PRIVATE ${common_headers})
  target_link_libraries(strew PUBLIC strew_options Threads::Threads)
  if(EXISTS ${PROJECT_SOURCE_DIR}/tests/native/CMakeLists.txt)
    enable_testing()
    add_subdirectory(tests/native)
  endif()
  return()
endif()

file(GLOB bindings CONFIGURE_DEPENDS bindings/*.cc)
file(GLOB kernels CONFIGURE_DEPENDS src/kernels/*.cc)
list(REMOVE_ITEM sources ${kernels})

target_compile_definitions(strew_options INTERFACE NDEBUG)
target_compile_options(strew_options INTERFACE -msimd128 -fwasm-exceptions)
target_link_options(strew_options INTERFACE
  -msimd128 -fwasm-exceptions -Wno-version-check -sSTACK_SIZE=512KB)
set(CMAKE_EXECUTABLE_SUFFIX .cjs)

# The library for one thread mode; any further arguments are the flags of that mode. Time goes to
# the kernels, which are vectorised and unrolled by hand. The rest is built for size.
function(add_wasm_library name)
  add_library(${name}-kernels OBJECT ${kernels})
  target_compile_options(${name}-kernels PRIVATE
    -O2 -fno-vectorize -fno-slp-vectorize -fno-unroll-loops)
  target_precompile_headers(${name}-kernels PRIVATE ${common_headers} <hwy/highway.h>)
  add_library(${name}-core OBJECT ${sources})
  target_precompile_headers(${name}-core PRIVATE ${common_headers})
  add_executable(${name} ${bindings})
  target_precompile_headers(${name} PRIVATE ${common_headers} <emscripten/bind.h>)

  foreach(target ${name}-core ${name})
    target_compile_options(${target} PRIVATE -Oz -flto -fno-c++-static-destructors)
  endforeach()
  foreach(target ${name}-kernels ${name}-core ${name})
    target_compile_options(${target} PRIVATE ${ARGN})
    target_link_libraries(${target} PRIVATE strew_options)
  endforeach()
  target_link_libraries(${name} PRIVATE ${name}-kernels ${name}-core embind)
  target_link_options(${name} PRIVATE -Oz --no-entry
    # The glue knows no host: web/load fetches and compiles the module, and starts the workers.
    -sMODULARIZE -sEXPORT_NAME=createModule -sFILESYSTEM=0 -sPOLYFILL=0
    -sINCOMING_MODULE_JS_API=instantiateWasm -sEXPORTED_RUNTIME_METHODS=wasmMemory
    # No eval, for strict content security policies and edge runtimes.
    -sDYNAMIC_EXECUTION=0 -sTEXTDECODER=2
    # The allocator stays dlmalloc: the smaller emmalloc corrupts a heap that is nearly 4 GB.
    -sINITIAL_MEMORY=2MB -sALLOW_MEMORY_GROWTH -sMAXIMUM_MEMORY=4GB -sABORTING_MALLOC=0)
endfunction()

add_wasm_library(strew)
target_link_options(strew PRIVATE -sENVIRONMENT=web --emit-tsd=strew.d.ts)

set(spawn_hook ${PROJECT_SOURCE_DIR}/tools/build/spawn-worker.pre.js)
add_wasm_library(strew-threads -pthread -DSTREW_THREADS)
target_link_options(strew-threads PRIVATE
  -pthread -Wno-pthreads-mem-growth -sENVIRONMENT=web,worker -sDEFAULT_PTHREAD_STACK_SIZE=512KB
  # web/load/shared-memory.ts creates the memory, since some hosts need a smaller maximum.
  -sINCOMING_MODULE_JS_API=instantiateWasm,wasmMemory
  -sPTHREAD_POOL_SIZE=Module.workerCount -sPTHREAD_POOL_SIZE_STRICT=2 --pre-js=${spawn_hook})
set_target_properties(strew-threads PROPERTIES LINK_DEPENDS ${spawn_hook})

# Prints what TypeScript knows of the C++. It runs once, so it is linked with little optimisation.
add_executable(strew-schema bindings/schema/main.cc)
target_link_libraries(strew-schema PRIVATE strew_options strew-kernels strew-core)
target_link_options(strew-schema PRIVATE -O1 -Wl,--lto-O0 -sENVIRONMENT=node -sFILESYSTEM=0)
