ringside_library(diagnose
  before_after_diff.cpp blame.cpp causes.cpp changes.cpp check.cpp compare.cpp damage.cpp dates.cpp diff_findings.cpp
  expectation.cpp finding.cpp host_scores.cpp locate.cpp matching.cpp noise.cpp retest.cpp
  tolerance.cpp trend.cpp)
target_link_libraries(ringside_diagnose PUBLIC ringside_calibrate PRIVATE Boost::headers)
