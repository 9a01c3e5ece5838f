find_package(GTest CONFIG REQUIRED)
find_package(Python3 REQUIRED COMPONENTS Interpreter)
include(GoogleTest)

# Tests spend their time in the product, and compile in half the time unoptimised.
add_compile_options($<$<CONFIG:Release>:-O0>)
ringside_precompiled_header(test_header <gmock/gmock.h> <nlohmann/json.hpp> <random>)
target_link_libraries(test_header PRIVATE GTest::gmock nlohmann_json::nlohmann_json)

add_library(test_support STATIC
  support/case.cpp support/command.cpp support/launches.cpp support/logs.cpp support/synthetic.cpp)
target_compile_definitions(test_support PUBLIC SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(test_support PUBLIC ringside_cli GTest::gmock GTest::gtest_main nlohmann_json::nlohmann_json)

add_executable(ringside-tests)
target_link_libraries(ringside-tests PRIVATE test_support)

# Adds tests to ringside-tests that are compiled together, as many as fit into 2 GB under the sanitizers.
function(add_test_batch name)
  add_library(${name} OBJECT ${ARGN})
  target_link_libraries(${name} PUBLIC test_support ringside_fuzz_targets pugixml::pugixml ZLIB::ZLIB)
  ringside_use_header(test_header ${name})
  target_link_libraries(ringside-tests PRIVATE ${name})
endfunction()

add_test_batch(command_tests
  cli/calibrate_test.cpp cli/capacity_test.cpp cli/check_logs_test.cpp cli/errors_test.cpp cli/flow_test.cpp
  cli/measure_test.cpp cli/predict_test.cpp cli/read_test.cpp cli/stored_files_test.cpp cli/verdicts_test.cpp
  fuzz/replay_test.cpp importers/init_test.cpp plugin/tuner_test.cpp report/format_test.cpp)
target_compile_definitions(command_tests PRIVATE TUNER_PLUGIN="$<TARGET_FILE:nccl-tuner-ringside>")
add_dependencies(ringside-tests nccl-tuner-ringside)
add_test_batch(measurement_tests
  calibrate/calibrator_test.cpp calibrate/fit_test.cpp calibrate/overheads_test.cpp
  diagnose/accept_test.cpp diagnose/check_test.cpp diagnose/compare_test.cpp diagnose/locate_test.cpp
  measure/launch_test.cpp measure/mpi_logs_test.cpp measure/nccl_text_test.cpp measure/pastes_test.cpp
  measure/perftest_test.cpp measure/tables_test.cpp)
add_test_batch(model_tests
  capacity/step_test.cpp
  core/collective_test.cpp core/setting_test.cpp core/units_test.cpp
  model/alike_hosts_test.cpp model/contention_test.cpp model/engine_test.cpp model/fair_share_test.cpp model/irregular_test.cpp
  model/kernels_test.cpp model/mpi_test.cpp
  model/nccl_settings_test.cpp model/property_test.cpp model/published_rates_test.cpp model/ring_search_test.cpp
  model/schedule_test.cpp model/selection_test.cpp
  topology/fabric_test.cpp topology/gpu_catalog_test.cpp topology/graph_test.cpp)
if(RINGSIDE_SANITIZE)
  # A sanitized process takes longer to start and end than most tests take to run.
  foreach(shard RANGE 7)
    add_test(NAME shard.${shard} COMMAND ringside-tests)
    set_tests_properties(shard.${shard} PROPERTIES ENVIRONMENT "GTEST_TOTAL_SHARDS=8;GTEST_SHARD_INDEX=${shard}")
  endforeach()
else()
  gtest_discover_tests(ringside-tests DISCOVERY_MODE PRE_TEST)
endif()

add_executable(api-tests api/api_test.cpp)
target_compile_definitions(api-tests PRIVATE SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(api-tests PRIVATE ringside::ringside fmt::fmt GTest::gmock GTest::gtest_main)
gtest_discover_tests(api-tests DISCOVERY_MODE PRE_TEST)

ringside_use_header(test_header test_support api-tests)

# SimGrid switches stacks behind the sanitizers' back.
if(TARGET PkgConfig::SimGrid AND NOT RINGSIDE_SANITIZE)
  add_executable(simgrid-check model/simgrid_check.cpp)
  target_link_libraries(simgrid-check PRIVATE test_support PkgConfig::SimGrid)
  ringside_use_header(test_header simgrid-check)
  foreach(seed RANGE 6)
    add_test(NAME simgrid.${seed} COMMAND simgrid-check ${seed})
  endforeach()
endif()

if(TARGET ringside_worker)
  add_subdirectory(workers)
endif()

foreach(class SiteTools Acceptance LoseNothing)
  add_test(NAME stand_ins.${class}
           COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/measure/stand_ins_test.py $<TARGET_FILE:predict-cli> ${class})
endforeach()
# The system's own, which has the packages for YAML and JSON Schema.
find_program(SYSTEM_PYTHON python3 HINTS /usr/bin NO_CACHE)
add_test(NAME stand_ins.Kubernetes
         COMMAND ${SYSTEM_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/measure/mpijob_test.py $<TARGET_FILE:predict-cli>)
set_tests_properties(stand_ins.Kubernetes PROPERTIES SKIP_RETURN_CODE 77)

foreach(class ByHand MadeUp Files Real)
  add_test(NAME trace.${class}
           COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/trace/trace_test.py $<TARGET_FILE:predict-cli> ${class})
endforeach()
set_tests_properties(trace.Real PROPERTIES SKIP_RETURN_CODE 77)

add_test(NAME scripts.packages COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/scripts/packages_test.py)
add_test(NAME docs.examples
         COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/docs_test.py $<TARGET_FILE:predict-cli>)
foreach(class Numbers Writing)
  add_test(NAME limits.${class}
           COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/limits_test.py $<TARGET_FILE:predict-cli> ${class})
endforeach()
add_test(NAME samples.logs
         COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/samples_test.py $<TARGET_FILE:predict-cli>)
set_tests_properties(samples.logs PROPERTIES SKIP_RETURN_CODE 77)

foreach(class Proposals Rules Exports Race)
  add_test(NAME tune.${class}
           COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/tune/tune_test.py $<TARGET_FILE:predict-cli> ${class})
endforeach()

add_test(NAME compatibility
         COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/reference_check.py compat/check.py $<TARGET_FILE:predict-cli>)
set_tests_properties(compatibility PROPERTIES SKIP_RETURN_CODE 77)

add_test(NAME report.browser
         COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/report/browser_test.py $<TARGET_FILE:predict-cli>)
set_tests_properties(report.browser PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600)

# Under the sanitizers the suites would take minutes, to run code that the other tests cover, and no cap on memory works.
if(NOT RINGSIDE_SANITIZE)
  add_test(NAME limits.UnderAMemoryCap
           COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/limits_test.py $<TARGET_FILE:predict-cli> UnderAMemoryCap)
  add_test(NAME packaging.install
           COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/packaging/install_test.py ${PROJECT_BINARY_DIR} -v)
  add_test(NAME samples.topologies
           COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/importers/samples_test.py $<TARGET_FILE:predict-cli>)
  add_test(NAME accuracy.training
           COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/training_test.py $<TARGET_FILE:predict-cli>)
  set_tests_properties(samples.topologies accuracy.training PROPERTIES SKIP_RETURN_CODE 77)
  add_test(NAME accuracy.recent_training COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/reference_check.py
                                                 training/score_recent.py $<TARGET_FILE:predict-cli>)
  add_test(NAME accuracy.choices COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/reference_check.py
                                         choices/score.py $<TARGET_FILE:predict-cli>)
  add_test(NAME accuracy.kernels COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/reference_check.py
                                         kernels/score.py $<TARGET_FILE:predict-cli>)
  set_tests_properties(accuracy.choices accuracy.kernels accuracy.recent_training PROPERTIES SKIP_RETURN_CODE 77)
  foreach(library NCCL MPI)
    foreach(suite blind sizes collectives scale)
      add_test(NAME accuracy.${library}.${suite}
               COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/accuracy_test.py $<TARGET_FILE:predict-cli>
                       ${library} ${suite})
      set_tests_properties(accuracy.${library}.${suite} PROPERTIES SKIP_RETURN_CODE 77)
    endforeach()
  endforeach()
  foreach(class RealCases Simulation)
    add_test(NAME verdicts.${class}
             COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/verdicts_test.py $<TARGET_FILE:predict-cli> ${class})
    set_tests_properties(verdicts.${class} PROPERTIES SKIP_RETURN_CODE 77)
  endforeach()
endif()
