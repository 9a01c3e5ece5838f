ringside_library(tune contests.cpp exports.cpp proposals.cpp race.cpp rules.cpp targets.cpp variables.cpp wins.cpp)
target_link_libraries(ringside_tune PUBLIC ringside_diagnose ringside_capacity)
ringside_optimise(ringside_tune -Og)
