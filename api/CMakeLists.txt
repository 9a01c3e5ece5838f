ringside_library(api
  acceptance_run.cpp batch_script.cpp calibrate.cpp capacity.cpp check_logs.cpp context.cpp file_safety.cpp fleet.cpp
  init.cpp judge.cpp listings.cpp measure.cpp measure_programs.cpp measure_request.cpp plan_time.cpp predict.cpp
  runs_file.cpp topology.cpp trace.cpp tune.cpp tuning_run.cpp)
target_link_libraries(ringside_api PUBLIC ringside_diagnose ringside_importers ringside_render ringside_trace
                                          ringside_tune)
target_include_directories(ringside_api PUBLIC include)
ringside_optimise(ringside_api -Og)
