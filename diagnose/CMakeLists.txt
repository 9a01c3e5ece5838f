ringside_library(diagnose
  accept.cpp attribution.cpp audit.cpp before_after_diff.cpp blame.cpp causes.cpp changes.cpp check.cpp compare.cpp
  copies.cpp coverage.cpp crash_causes.cpp damage.cpp dates.cpp diff_findings.cpp expectation.cpp fabric_verdict.cpp
  faults.cpp finding.cpp floors.cpp history.cpp host_causes.cpp host_scores.cpp impossible.cpp in_place.cpp locate.cpp
  matching.cpp merging.cpp noise.cpp rails.cpp retest.cpp tolerance.cpp trend.cpp trials.cpp)
target_link_libraries(ringside_diagnose PUBLIC ringside_calibrate PRIVATE Boost::headers)
ringside_optimise(ringside_diagnose -O1)
