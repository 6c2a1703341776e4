#include "store/clickhouse/write/sequencer.hpp"

namespace weft::clickhouse {

Sequencer::Sequencer(SharedCatalog& catalog, Outbox& outbox, Inserter& inserter, size_t insert_bytes)
    : catalog_(catalog), outbox_(outbox), inserter_(inserter), insert_bytes_(insert_bytes), thread_([this] {
        run();
      }) {}

Sequencer::~Sequencer() {
  queue_.close();
  thread_.join();
}

void Sequencer::write(const Batch& batch, Until until, Store::WriteCompletion done) {
  queue_.push({.batch = &batch, .until = until, .receipt = std::make_shared<Receipt>(std::move(done))});
}

void Sequencer::submit_and_wait(Request request) {
  queue_.push_and_wait([&](Store::WriteCompletion done) {
    request.receipt = std::make_shared<Receipt>(std::move(done));
    return std::move(request);
  });
}

void Sequencer::publish(std::string_view changes) { submit_and_wait({.changes = changes}); }

void Sequencer::insert(const InsertBatch& rows) { submit_and_wait({.rows = &rows}); }

void Sequencer::commit() {
  if (insert_batch_.size_bytes() + changes_.size() == 0) return receipts_.clear();
  uint64_t file = 0;
  catalog_.publish(changes_.view(), changes_version_, insert_batch_, [&] { file = outbox_.append(insert_batch_); });
  inserter_.send(insert_batch_, file, std::exchange(receipts_, {}));
  insert_batch_.entries.truncate(0);
  insert_batch_.cells.truncate(0);
  changes_.truncate(0);
}

void Sequencer::add_batch(const Request& request) {
  const Batch& batch = *request.batch;
  SharedCatalog::Admitted admitted = catalog_.admit(batch, changes_);
  Version version = changes_version_ = catalog_.next_version();
  auto refused = admitted.refused.begin();
  for (uint32_t number = 0; number < batch.rows().size(); ++number) {
    if (refused != admitted.refused.end() && refused->row == number) {
      ++refused;
      continue;
    }
    if (insert_batch_.size_bytes() >= insert_bytes_) {
      commit();
      if (request.until == Until::Inserted) receipts_.push_back(request.receipt);
      version = catalog_.next_version();  // Among equal versions the later row wins only inside one insert.
    }
    const Batch::Row& row = batch.rows()[number];
    const Batch::Name& sensor = batch.sensors()[row.sensor];
    const std::span<const Field> fields = batch.fields(batch.layouts()[row.layout]);
    for (size_t cell = 0; cell < fields.size(); ++cell) {
      insert_batch_.add_cell(admitted.keys[sensor.table], batch.name_text(sensor),
                             batch.name_text(batch.columns()[fields[cell].column()]), row.time, batch.value(row, cell),
                             version);
    }
  }
  if (!admitted.refused.empty() && catalog_.retention_clock().is_ahead())
    request.receipt->fail(Error(Fault::Unavailable, "the clock has just been set back; retry shortly"));
  request.receipt->refused = std::move(admitted.refused);
}

void Sequencer::serve(std::span<const Request> group) {
  try {
    if (!inserter_.problem()) catalog_.refresh();  // Another daemon may have changed a table.
  } catch (const Error& error) {
    inserter_.report(error);
  }
  const std::optional<Error> problem = inserter_.problem();
  for (const Request& request : group) {
    if (problem && (request.until == Until::Inserted || !catalog_.is_loaded())) {
      request.receipt->fail(*problem);
      continue;
    }
    if (request.until == Until::Inserted) receipts_.push_back(request.receipt);
    if (request.batch != nullptr) {
      add_batch(request);
    } else if (request.rows != nullptr) {
      insert_batch_.append(*request.rows);
    } else {
      changes_.raw(request.changes);
      changes_version_ = catalog_.next_version();
    }
  }
  commit();
  if (!group.front().changes.empty()) inserter_.wait_for_sent();
}

void Sequencer::run() {
  for (std::vector<Request> group; queue_.take(group); group.clear()) {
    try {
      serve(group);
    } catch (const Error& error) {
      for (const Request& request : group) request.receipt->fail(error);
      if (changes_.size() > 0) catalog_.forget();
      insert_batch_ = {};
      changes_ = {};
      receipts_.clear();
    }
  }
}

}  // namespace weft::clickhouse
