#pragma once

#include <cstdint>
#include <cstring>
#include <span>
#include <string>

namespace weft::columnar {

/// Appends a bit for each of `flags`, which are 0 or 1, from the lowest bit of each byte up.
template <typename Flag>
void append_bitmap(std::span<const Flag> flags, std::string& out) {
  const size_t start = out.size();
  out.resize(start + (flags.size() + 7) / 8);
  char* const bitmap = out.data() + start;
  size_t done = 0;
  if constexpr (sizeof(Flag) == 1) {
    for (uint64_t eight = 0; done + 8 <= flags.size(); done += 8) {
      std::memcpy(&eight, &flags[done], 8);
      bitmap[done / 8] = static_cast<char>(eight * 0x0102040810204080 >> 56U);  // Gathers each byte's lowest bit.
    }
  }
  for (; done < flags.size(); ++done) bitmap[done / 8] |= flags[done] << done % 8;
}

}  // namespace weft::columnar
