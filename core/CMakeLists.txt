ringside_library(core
  collective.cpp datatype.cpp error.cpp job.cpp parameters.cpp setting.cpp sweep.cpp text.cpp toml.cpp units.cpp)
target_link_libraries(ringside_core PUBLIC fmt::fmt PRIVATE tomlplusplus::tomlplusplus)
