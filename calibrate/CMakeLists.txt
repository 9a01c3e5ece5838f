ringside_library(calibrate
  assumptions.cpp calibrator.cpp changes.cpp concerns.cpp correction.cpp descent.cpp estimation.cpp fit.cpp
  next_measurement.cpp noise.cpp overheads.cpp problem.cpp refits.cpp run_jobs.cpp series.cpp slow_launches.cpp uncertainty.cpp)
target_link_libraries(ringside_calibrate PUBLIC ringside_measure ringside_model PRIVATE Eigen3::Eigen)

if(RINGSIDE_DEVELOPER)
  add_executable(fit-defaults EXCLUDE_FROM_ALL fit_defaults.cpp)
  target_link_libraries(fit-defaults
    PRIVATE ringside_calibrate nlohmann_json::nlohmann_json Threads::Threads)
  ringside_use_header(product_header fit-defaults)
  add_dependencies(tools fit-defaults)
endif()
