#pragma once

// The options of predict-cli, each of which fills in a member of a request.

#include <CLI/CLI.hpp>

#include "cli/arguments.hpp"

namespace ringside {

/// Every command and option, with its help. The man page and the completions are made from them too.
void declare_options(CLI::App& app, Arguments& arguments);

}  // namespace ringside
