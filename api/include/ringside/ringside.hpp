#pragma once

// Ringside's public interface. It needs only the standard library of C++17, and later versions only add to it.

#include <ringside/commands.hpp>
#include <ringside/model.hpp>
