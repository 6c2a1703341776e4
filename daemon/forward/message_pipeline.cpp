#include "daemon/forward/message_pipeline.hpp"

namespace weft::forward {

Message& MessagePipeline::make_room(std::string_view path, const Source& source, const std::string& space, size_t bytes,
                                    size_t most_bytes) {
  if (open_ &&
      (open_->path != path || open_->source.via != source.via || open_->source.table.space != source.table.space ||
       (open_->entries > 0 && bytes > 0 && open_->unpacked_bytes + bytes > most_bytes))) {
    send_open();
  }
  if (!open_) open_ = Message{path, source, space};
  open_->unpacked_bytes += bytes;
  open_->tables.insert(source.table);
  return *open_;
}

void MessagePipeline::finish() {
  if (open_) send_open();
  settle_sent();
}

void MessagePipeline::send_open() {
  settle_sent();
  sent_ = std::exchange(open_, std::nullopt);
  const Message& message = *sent_;
  receipt_ = std::async(message.entries == 0 ? std::launch::deferred : std::launch::async, [this, &message] {
    if (message.entries == 0) return Destination::Receipt{};
    return destination_.send(message.path, message.space, message.source.via, message.content.view(), stop_);
  });
}

void MessagePipeline::settle_sent() {
  if (sent_ && receipt_.valid()) settle_(*sent_, std::move(receipt_));
  sent_.reset();
}

}  // namespace weft::forward
