ringside_library(cli
  all_algorithms.cpp arguments.cpp batch_script.cpp calibrate.cpp calibration_report.cpp check.cpp compare.cpp data.cpp
  estimate_tables.cpp explain.cpp file_safety.cpp flow_report.cpp heading.cpp init.cpp locate.cpp measure.cpp
  measure_request.cpp options.cpp output.cpp overrides.cpp parameters.cpp predict.cpp prediction_table.cpp presets.cpp
  read.cpp run.cpp runs_report.cpp sweep.cpp verdict_report.cpp
  capacity/bandwidth_report.cpp capacity/capacity.cpp capacity/design_words.cpp capacity/plan_galleries.cpp
  capacity/plan_report.cpp capacity/plan_tables.cpp capacity/plan_words.cpp
  pages/change_pages.cpp pages/fleet_page.cpp pages/model_pages.cpp pages/sweep_gallery.cpp
  topology/dot.cpp topology/outline.cpp topology/route.cpp topology/topology.cpp)
target_link_libraries(ringside_cli PUBLIC ringside_capacity ringside_diagnose ringside_importers ringside_report PRIVATE CLI11::CLI11)
ringside_optimise(ringside_cli -Og)

add_executable(predict-cli main.cpp)
target_link_libraries(predict-cli PRIVATE ringside_cli)
ringside_use_header(product_header predict-cli)
