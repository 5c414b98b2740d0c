#pragma once

#include <cstdint>
#include <string>

namespace ramie::app {

/// A made-up log, on the standard output.
void write_sample(std::int64_t rows, const std::string& format, std::uint64_t seed);

}  // namespace ramie::app
