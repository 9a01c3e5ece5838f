find_package(Eigen3 REQUIRED NO_MODULE)
find_package(Threads REQUIRED)

ringside_library(calibrate fit.cpp)
target_link_libraries(ringside_calibrate PUBLIC ringside_core PRIVATE Eigen3::Eigen)

add_executable(fit-defaults fit_defaults.cpp)
target_link_libraries(fit-defaults
  PRIVATE ringside_calibrate ringside_model nlohmann_json::nlohmann_json Threads::Threads)
