ringside_library(capacity
  advice.cpp anchor.cpp bandwidth_study.cpp bill.cpp call_times.cpp compute_time.cpp equal_terms.cpp inference.cpp layouts.cpp racks.cpp footprint.cpp listed_step.cpp plan.cpp
  simulated_step.cpp step_plan.cpp step_time.cpp study.cpp training_plan.cpp variation.cpp workload.cpp)
target_link_libraries(ringside_capacity PUBLIC ringside_model)
ringside_optimise(ringside_capacity -O1)
