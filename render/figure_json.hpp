#pragma once

// The data of an HTML report's charts, as the JSON that page.js draws.

#include "render/page.hpp"

namespace ringside {

/// All figures of a page in their order, as page.js draws them. The text is safe inside a script element.
[[nodiscard]] std::string figures_json(const Page& page);

}  // namespace ringside
