find_package(benchmark REQUIRED)

add_executable(ringside-bench EXCLUDE_FROM_ALL
  calibrate_bench.cpp capacity_bench.cpp diagnose_bench.cpp predict_bench.cpp)
target_compile_definitions(ringside-bench
  PRIVATE SOURCE_DIR="${PROJECT_SOURCE_DIR}" PREDICT_CLI="$<TARGET_FILE:predict-cli>")
target_link_libraries(ringside-bench PRIVATE ringside_config ringside_diagnose benchmark::benchmark_main)
add_dependencies(ringside-bench predict-cli)
ringside_use_header(product_header ringside-bench)
add_dependencies(tools ringside-bench)

if(TARGET PkgConfig::SimGrid AND NOT RINGSIDE_SANITIZE)
  add_library(smpi-collective MODULE EXCLUDE_FROM_ALL smpi_collective.cpp)
  set_target_properties(smpi-collective PROPERTIES PREFIX "")
  target_link_libraries(smpi-collective PRIVATE PkgConfig::SimGrid)
  # SimGrid looks its main function up by name.
  target_compile_options(smpi-collective PRIVATE -fvisibility=default)
  add_dependencies(tools smpi-collective)
endif()
