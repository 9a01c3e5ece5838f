ringside_library(trace
  accounts.cpp alignment.cpp analysis.cpp findings.cpp lateness.cpp matching.cpp pricing.cpp replay.cpp stages.cpp trace_gaps.cpp
  workload_text.cpp
  readers/joining.cpp readers/kineto.cpp readers/kineto_calls.cpp readers/kineto_events.cpp readers/nccl_records.cpp
  readers/recording.cpp readers/timeline.cpp readers/trace_files.cpp)
target_link_libraries(ringside_trace PUBLIC ringside_diagnose ringside_capacity
                      PRIVATE Boost::headers nlohmann_json::nlohmann_json)
target_include_directories(ringside_trace SYSTEM PRIVATE ${RINGSIDE_RAPIDJSON_DIR})
# Nearly all of the time goes to the parser, which stands apart from the batch at the usual level.
ringside_optimise(ringside_trace -O1)
set_source_files_properties(readers/kineto_events.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# RapidJSON 1.1.0 adds to a null pointer to learn that its stack is empty.
set_property(SOURCE readers/kineto_events.cpp PROPERTY COMPILE_OPTIONS
             $<$<CONFIG:Release>:-O2> $<$<BOOL:${RINGSIDE_SANITIZE}>:-fno-sanitize=pointer-overflow>)
