ringside_library(diagnose
  blame.cpp causes.cpp changes.cpp check.cpp compare.cpp contrast.cpp contrast_findings.cpp damage.cpp dates.cpp
  expectation.cpp finding.cpp fleet.cpp locate.cpp matching.cpp noise.cpp retest.cpp
  tolerance.cpp trend.cpp)
target_link_libraries(ringside_diagnose PUBLIC ringside_calibrate PRIVATE Boost::headers)
