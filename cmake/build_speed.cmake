# What keeps the build short. docs/development.md has the budgets and what each measure saves.

find_program(CCACHE ccache)
if(CCACHE)
  # The sloppiness admits a precompiled header.
  set(settings CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime)
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    # Relative paths let clones in different folders share one cache. Clang's precompiled header holds its own path.
    list(APPEND settings CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_NOHASHDIR=1)
    add_compile_options(-fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=)
  else()
    add_compile_options("SHELL:-Xclang -fno-pch-timestamp")
  endif()
  set(CMAKE_CXX_COMPILER_LAUNCHER env ${settings} ${CCACHE})
endif()

find_program(MOLD mold)
if(MOLD)
  include(CheckLinkerFlag)
  check_linker_flag(CXX -fuse-ld=mold RINGSIDE_LINKS_WITH_MOLD)
  add_link_options($<$<BOOL:${RINGSIDE_LINKS_WITH_MOLD}>:-fuse-ld=mold>)
endif()

add_compile_options($<$<CONFIG:Release>:-O2>)

# Gives a target of the release build another level of optimisation than -O2.
function(ringside_optimise target level)
  target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:${level}>)
endfunction()

if(RINGSIDE_BATCH)
  set(CMAKE_UNITY_BUILD ON)
  set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    # GCC collects no garbage until it holds so many kilobytes.
    add_compile_options(--param=ggc-min-heapsize=600000)
  endif()

  # A batch takes up to 2 GB.
  cmake_host_system_information(RESULT mebibytes QUERY TOTAL_PHYSICAL_MEMORY)
  math(EXPR batches_at_once "(${mebibytes} + 1024) / 2048")
  if(batches_at_once LESS 1)
    set(batches_at_once 1)
  endif()
  set_property(GLOBAL PROPERTY JOB_POOLS batches=${batches_at_once})
  set(CMAKE_JOB_POOL_COMPILE batches)
else()
  set(CMAKE_DISABLE_PRECOMPILE_HEADERS ON)
endif()

file(CONFIGURE OUTPUT empty.cpp CONTENT "")

# Declares a precompiled header of the usual standard headers and fmt, and of any further ones that are listed.
function(ringside_precompiled_header name)
  add_library(${name} OBJECT EXCLUDE_FROM_ALL ${PROJECT_BINARY_DIR}/empty.cpp)
  target_link_libraries(${name} PRIVATE fmt::fmt)
  target_precompile_headers(${name} PRIVATE
    <fmt/format.h> <algorithm> <array> <bit> <charconv> <cmath> <filesystem> <fstream> <functional> <map> <memory>
    <mutex> <numeric> <optional> <ranges> <set> <span> <sstream> <string> <variant> <vector> ${ARGN})
endfunction()

# Gives targets a precompiled header. Both must be optimised, or both not.
function(ringside_use_header header)
  foreach(target ${ARGN})
    target_precompile_headers(${target} REUSE_FROM ${header})
  endforeach()
endfunction()

ringside_precompiled_header(product_header)

# The sanitized build is unoptimised, which halves the time to compile. These targets would then slow the tests by more.
function(ringside_optimise_sanitized)
  foreach(target ${ARGN})
    if(RINGSIDE_SANITIZE AND TARGET ${target})
      target_compile_options(${target} PRIVATE -O1)
      set_target_properties(${target} PROPERTIES DISABLE_PRECOMPILE_HEADERS ON)
    endif()
  endforeach()
endfunction()
