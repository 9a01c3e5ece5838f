ringside_library(core
  collective.cpp datatype.cpp date.cpp error.cpp file.cpp job.cpp name_ranges.cpp parallel.cpp parameters.cpp
  setting.cpp statistics.cpp sweep.cpp text.cpp toml.cpp toml_limits.cpp units.cpp)
target_link_libraries(ringside_core PUBLIC fmt::fmt PRIVATE Threads::Threads nlohmann_json::nlohmann_json tomlplusplus::tomlplusplus)
