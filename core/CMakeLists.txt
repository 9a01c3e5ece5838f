ringside_library(core
  collective.cpp datatype.cpp date.cpp error.cpp file.cpp given.cpp job.cpp name_ranges.cpp parallel.cpp
  parameters.cpp regex.cpp statistics.cpp sweep.cpp text.cpp units.cpp)
target_link_libraries(ringside_core PUBLIC fmt::fmt PRIVATE Threads::Threads)
set_source_files_properties(regex.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>)
