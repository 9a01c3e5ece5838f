ringside_library(calibrate
  assumptions.cpp calibrator.cpp changes.cpp concerns.cpp correction.cpp descent.cpp estimation.cpp fit.cpp
  next_measurement.cpp noise.cpp overheads.cpp problem.cpp refits.cpp run_curve.cpp run_jobs.cpp series.cpp slow_launches.cpp uncertainty.cpp)
target_link_libraries(ringside_calibrate PUBLIC ringside_measure ringside_model PRIVATE Eigen3::Eigen)
# After fmt 9, an unoptimised GCC believes that it optimises, and then cannot compile Eigen's vector instructions.
target_compile_definitions(ringside_calibrate PRIVATE $<$<CONFIG:Debug>:EIGEN_DONT_VECTORIZE>)

if(RINGSIDE_DEVELOPER)
  add_executable(fit-defaults EXCLUDE_FROM_ALL fit_defaults.cpp)
  target_link_libraries(fit-defaults
    PRIVATE ringside_calibrate ringside_config nlohmann_json::nlohmann_json Threads::Threads)
  ringside_use_header(product_header fit-defaults)
  add_dependencies(tools fit-defaults)
endif()
