ringside_library(report
  accept.cpp accept_tables.cpp all_algorithms.cpp calibration_report.cpp check.cpp compare.cpp estimate_tables.cpp
  explain.cpp flow_report.cpp heading.cpp init.cpp listings.cpp locate.cpp predict.cpp prediction_table.cpp
  runs_report.cpp tune.cpp verdict_report.cpp
  capacity/bandwidth_report.cpp capacity/capacity.cpp capacity/design_words.cpp capacity/plan_galleries.cpp
  capacity/plan_tables.cpp capacity/plan_words.cpp capacity/simulation_report.cpp
  capacity/advice_words.cpp capacity/cost_words.cpp capacity/inference_report.cpp pages/change_pages.cpp pages/fleet_page.cpp pages/model_pages.cpp
  pages/sweep_gallery.cpp topology/dot.cpp topology/outline.cpp topology/topology.cpp
  trace/trace.cpp trace/trace_page.cpp trace/trace_tables.cpp)
target_link_libraries(ringside_report PUBLIC ringside_api)
ringside_optimise(ringside_report -O1)
