#include "daemon/services/parsing_memory.hpp"

#include <utility>

namespace weft {

ParsingMemory::Holder::~Holder() {
  const std::scoped_lock lock(memory_.mutex_);
  std::erase(memory_.waiting_, this);
  if (memory_.exempt_ == this) memory_.exempt_ = nullptr;
  memory_.recount(*this, 0);
}

bool ParsingMemory::Holder::may_parse() {
  const std::scoped_lock lock(memory_.mutex_);
  if (memory_.used_bytes_ <= memory_.capacity_bytes_ || memory_.exempt_ == this) return true;
  if (memory_.exempt_ != nullptr) {
    memory_.waiting_.push_back(this);
    return false;
  }
  memory_.exempt_ = this;
  memory_.recount(*this, 0);
  return true;
}

void ParsingMemory::Holder::resize(size_t bytes) {
  const std::scoped_lock lock(memory_.mutex_);
  if (memory_.exempt_ != this) memory_.recount(*this, bytes);
}

void ParsingMemory::recount(Holder& holder, size_t bytes) {
  used_bytes_ += bytes - std::exchange(holder.bytes_, bytes);
  if (used_bytes_ > capacity_bytes_ && exempt_ != nullptr) return;
  for (const Holder* waiter : std::exchange(waiting_, {})) waiter->wake_();
}

}  // namespace weft
