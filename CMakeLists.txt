cmake_minimum_required(VERSION 3.25)
project(ringside LANGUAGES CXX)

option(RINGSIDE_DEVELOPER "Also build the tests, the benchmarks and the fitter of defaults" OFF)
option(RINGSIDE_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(RINGSIDE_WERROR "Treat compiler warnings as errors" OFF)

include(cmake/build_settings.cmake)

find_package(Boost 1.74 CONFIG REQUIRED)
find_package(CLI11 REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(pugixml REQUIRED)
find_package(Threads REQUIRED)
find_package(tomlplusplus REQUIRED)

include(cmake/worker_dependencies.cmake)

add_subdirectory(core)
add_subdirectory(topology)
add_subdirectory(model)
add_subdirectory(measure)
add_subdirectory(calibrate)
add_subdirectory(diagnose)
add_subdirectory(report)
add_subdirectory(cli)

add_custom_target(workers)
if(RINGSIDE_WITH_MPI OR RINGSIDE_WITH_NCCL)
  add_subdirectory(workers)
endif()

if(RINGSIDE_DEVELOPER)
  enable_testing()
  add_subdirectory(bench)
  add_subdirectory(tests)
endif()
