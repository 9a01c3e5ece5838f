#include "calibrate/fit.hpp"

#include <gtest/gtest.h>

#include <cmath>

#include "calibrate/estimation.hpp"

namespace ringside {
namespace {

constexpr Parameter<Seconds> alpha{0};
constexpr Parameter<Bandwidth> beta{1};

std::vector<ParameterSpec> registry(double fastest) {
  return {{"alpha", ParameterUnit::time, 5e-6, 5e-6, 0, 1, 1},
          {"beta", ParameterUnit::rate, 20e9, 20e9, 1, fastest, 1},
          {"unused", ParameterUnit::ratio, 9, 3, 1, 10, 1}};
}

/// 12 us + size / 45 GB/s.
Curve line() {
  Curve curve;
  for (Bytes size = bytes(8); size <= gibibytes(1); size = size * 2) {
    curve.push_back({[size](const Parameters& parameters) { return parameters[alpha] + size / parameters[beta]; },
                     microseconds(12) + size / gigabytes_per_second(45)});
  }
  return curve;
}

TEST(Fit, RecoversALineDespiteOutliersAndLeavesTheUnseenAtItsPrior) {
  std::vector<Curve> curves{line()};
  for (const int outlier : {3, 20, 25}) curves[0][outlier].measured = curves[0][outlier].measured * 10;
  const auto specs = registry(1e12);
  const Parameters fitted = fit_parameters(Parameters{specs}, curves);
  EXPECT_NEAR(in_microseconds(fitted[alpha]), 12, 0.12);
  EXPECT_NEAR(in_gigabytes_per_second(fitted[beta]), 45, 0.45);
  EXPECT_DOUBLE_EQ(fitted.at(2), 3);
}

TEST(Fit, StopsAtABound) {
  const auto specs = registry(40e9);
  EXPECT_DOUBLE_EQ(in_gigabytes_per_second(fit_parameters(Parameters{specs}, std::vector<Curve>{line()})[beta]), 40);
}

TEST(Fit, SaysWhyItStopped) {
  const auto stop_reason = [](const std::vector<ParameterSpec>& specs, const Curve& curve) {
    return stop_reason_names[estimate(Parameters{specs}, {}, std::vector<JobCurves>{{curve}}).stop_reason];
  };
  const auto specs = registry(1e12);
  // No line meets these points, so the steps gain ever less without reaching a cost of 0.
  Curve scattered = line();
  for (std::size_t index = 0; index < scattered.size(); index += 3) {
    scattered[index].measured = scattered[index].measured * 1.2;
  }
  EXPECT_EQ(stop_reason(specs, scattered), "converged");

  // The defaults already have a cost of 0.
  Curve exact = line();
  for (Sample& sample : exact) sample.measured = sample.predict(Parameters{specs});
  EXPECT_EQ(stop_reason(specs, exact), "no better step");

  // The minimum is a factor of e^80 away. A step covers at most a factor of e, and all stages together take fewer.
  const auto predict = [](const Parameters& parameters) { return parameters[alpha]; };
  EXPECT_EQ(stop_reason(specs, Curve(100, {predict, microseconds(5) * std::exp(-80)})), "iteration limit");
}

}  // namespace
}  // namespace ringside
