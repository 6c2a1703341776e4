#include "daemon/upload/shared_upload.hpp"

#include <algorithm>

#include "daemon/upload/lent_batch.hpp"
#include "daemon/upload/write_outcome.hpp"
#include "ingest/reader.hpp"

namespace weft {
namespace {

constexpr size_t kLargestBodyBytes = 2 * kKiB;
constexpr size_t kMostMembers = 128;
/// Of all their bodies, since a batch may be many times the size of its text.
constexpr size_t kMostGroupBytes = 32 * kKiB;

/// The first to arrive leads a group: it lets the thread's other ready connections join, then parses and writes for
/// all.
class SharedUpload final : public Deferred {
 public:
  SharedUpload(const Request& request, WriteOptions&& options) : request_(request), options_(std::move(options)) {}

  /// Followers are woken here, so that they get an answer whatever becomes of their leader.
  ~SharedUpload() override {
    if (open_leader == this) open_leader = nullptr;
    for (SharedUpload* member : members_) {
      if (member != this) member->request_.wake();
    }
  }

  std::optional<Response> resume() override {
    switch (step_) {
      case Step::Arriving:
        join_or_lead();
        return std::nullopt;
      case Step::Gathering:
        if (write_all()) return std::nullopt;
        [[fallthrough]];
      case Step::Writing:
        share_result();
        [[fallthrough]];
      case Step::Following:
        break;
    }
    if (failure_) throw Error(*failure_);
    if (!stored_) fail(Fault::Unavailable, "the write was broken off; retry shortly");
    return outcome_.answer(request_);
  }

 private:
  enum class Step { Arriving, Gathering, Writing, Following };

  void join_or_lead() {
    // The batch is written with the leader's grant.
    if (open_leader != nullptr && open_leader->request_.grant == request_.grant &&
        open_leader->members_.size() < kMostMembers && open_leader->group_bytes_ < kMostGroupBytes) {
      step_ = Step::Following;
      open_leader->add_member(*this);
      return;
    }
    step_ = Step::Gathering;
    add_member(*this);
    open_leader = this;
    request_.wake();
  }

  void add_member(SharedUpload& member) {
    members_.push_back(&member);
    group_bytes_ += member.request_.body.view().size();
  }

  /// Returns false if the body was refused whole after some of its rows went in.
  bool parse_into(Batch& batch) {
    const size_t first_row = batch.rows().size();
    try {
      outcome_ = {};
      if (!failure_) {
        Reader reader(options_, request_.body, outcome_.report());
        while (reader.read(batch, SIZE_MAX)) {
        }
      }
    } catch (const Error& error) {
      failure_ = error;
      batch.abandon_row();
    }
    end_row_ = batch.rows().size();
    return !failure_ || end_row_ == first_row;
  }

  /// Returns whether there was anything to write.
  bool write_all() {
    if (open_leader == this) open_leader = nullptr;
    MemoryPool& pool = request_.services.budget.requests;
    // A batch is counted only once it is parsed, so earlier ones may have overdrawn the pool.
    const size_t most_used_bytes = pool.capacity_bytes() / 3 * 4;
    if (pool.used_bytes() > most_used_bytes) fail_for_want_of_memory();
    LentBatch& batch = batch_.emplace(request_.services.budget);
    while (!std::ranges::all_of(members_, [&](SharedUpload* member) { return member->parse_into(*batch); })) {
      batch.clear();
    }
    if (batch->rows().empty()) return false;
    // Each body has reserved as much again for its rows.
    if (batch->size_bytes() > group_bytes_) excess_.emplace(pool).force_resize(batch->size_bytes() - group_bytes_);
    step_ = Step::Writing;
    request_.store.write(*batch, [this](WriteResult result) {
      result_ = std::move(result);
      request_.wake();
    });
    return true;
  }

  void share_result() {
    const Batch& batch = **batch_;
    if (!result_.failure) announce_stored(request_.services, Input::Http, batch, result_.refused);
    auto refused = result_.refused.begin();
    for (SharedUpload* member : members_) {
      for (; refused != result_.refused.end() && refused->row < member->end_row_; ++refused) {
        member->outcome_.add_refusal(batch, *refused);
      }
      if (!member->failure_) member->failure_ = result_.failure;
      member->stored_ = true;
    }
  }

  static inline thread_local SharedUpload* open_leader = nullptr;

  const Request& request_;
  WriteOptions options_;
  Step step_ = Step::Arriving;
  WriteOutcome outcome_;
  size_t end_row_ = 0;
  std::optional<Error> failure_;
  bool stored_ = false;

  // A leader's.
  std::vector<SharedUpload*> members_;
  size_t group_bytes_ = 0;
  std::optional<Reservation> excess_;
  std::optional<LentBatch> batch_;
  WriteResult result_;
};

}  // namespace

bool may_share_batch(const Request& request) {
  // One row out of the token's reach would fail the whole batch.
  return request.body.view().size() <= kLargestBodyBytes && request.grant.reaches_every_sensor();
}

std::unique_ptr<Deferred> shared_upload(const Request& request, WriteOptions&& options) {
  return std::make_unique<SharedUpload>(request, std::move(options));
}

}  // namespace weft
