ringside_library(cli
  all_algorithms.cpp arguments.cpp batch_script.cpp calibrate.cpp calibration_report.cpp check.cpp compare.cpp data.cpp
  estimate_tables.cpp explain.cpp flow_report.cpp heading.cpp locate.cpp measure.cpp measure_request.cpp output.cpp
  overrides.cpp parameters.cpp predict.cpp prediction_table.cpp presets.cpp read.cpp run.cpp runs_report.cpp sweep.cpp
  verdict_report.cpp)
target_link_libraries(ringside_cli PUBLIC ringside_diagnose ringside_report PRIVATE CLI11::CLI11)

add_executable(predict-cli main.cpp)
target_link_libraries(predict-cli PRIVATE ringside_cli)
