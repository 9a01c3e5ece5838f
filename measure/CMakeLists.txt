ringside_embed(launch/run_rounds.sh)
ringside_library(measure
  benchmark.cpp data.cpp observation.cpp runs_table.cpp text_file.cpp variables.cpp
  launch/command.cpp launch/hosts.cpp launch/job_log.cpp launch/launcher.cpp launch/mpijob.cpp launch/plan.cpp
  launch/process.cpp launch/progress.cpp launch/session.cpp launch/tools.cpp launch/transcript.cpp
  logs/csv_header.cpp logs/csv_numbers.cpp logs/csv_records.cpp logs/csv_runs.cpp logs/debug_lines.cpp logs/failure.cpp
  logs/imb.cpp logs/input.cpp logs/json_runs.cpp logs/json_salvage.cpp logs/line.cpp logs/mpi_test.cpp
  logs/nccl_inference.cpp logs/nccl_json.cpp logs/nccl_launch.cpp logs/nccl_outputs.cpp logs/nccl_row.cpp
  logs/nccl_text.cpp logs/osu.cpp logs/perftest.cpp logs/perftest_command.cpp logs/pod_list.cpp logs/rail_tests.cpp
  logs/shell.cpp logs/text_log.cpp logs/wrapping.cpp)
target_link_libraries(ringside_measure PUBLIC ringside_core PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json ZLIB::ZLIB)
# Apart from the batch, so that the workers do not come to need zlib.
set_source_files_properties(data.cpp text_file.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
ringside_optimise(ringside_measure -O1)
