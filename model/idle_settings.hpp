#pragma once

// Warns about each valid setting that cannot do here what it seems to ask for.

#include "model/scenario.hpp"

namespace ringside {

void warn_about_idle_settings(const Scenario& scenario, Warnings& warnings);

}  // namespace ringside
