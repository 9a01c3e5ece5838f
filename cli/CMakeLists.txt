ringside_library(cli
  all_algorithms.cpp arguments.cpp explain.cpp heading.cpp output.cpp overrides.cpp parameters.cpp predict.cpp prediction_table.cpp
  presets.cpp run.cpp)
target_link_libraries(ringside_cli PUBLIC ringside_model ringside_report PRIVATE CLI11::CLI11)

add_executable(predict-cli main.cpp)
target_link_libraries(predict-cli PRIVATE ringside_cli)
