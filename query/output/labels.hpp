#pragma once

#include <algorithm>
#include <cstring>
#include <string_view>
#include <vector>

#include "store/model/buffer.hpp"

namespace weft {

/// Texts that are escaped once and then copied into many rows.
class Labels {
 public:
  /// How far past a label's end `write` may scribble.
  static constexpr size_t kSlackBytes = 32;

  /// Adds what `write(char*)` writes, in at most `max_bytes`, up to the end that it returns.
  template <typename Write>
  void add(size_t max_bytes, Write write) {
    const size_t start = starts_.back();
    if (const size_t room = start + max_bytes + kSlackBytes; room > text_.size()) text_.resize(room * 2);
    starts_.push_back(write(text_.data() + start) - text_.data());
    longest_ = std::max(longest_, starts_.back() - start);
  }
  void clear() {
    starts_.resize(1);
    longest_ = 0;
  }

  /// Returns the end.
  char* write(char* out, size_t label) const {
    const char* text = text_.data() + starts_[label];
    const size_t size = starts_[label + 1] - starts_[label];
    for (size_t done = 0; done < size; done += kSlackBytes) std::memcpy(out + done, text + done, kSlackBytes);
    return out + size;
  }

  [[nodiscard]] size_t longest_bytes() const { return longest_; }
  [[nodiscard]] std::string_view joined() const { return {text_.data(), starts_.back()}; }

 private:
  Buffer<char> text_;
  std::vector<size_t> starts_{0};
  size_t longest_ = 0;
};

}  // namespace weft
