#include "query/influxql/answer.hpp"

#include "query/influxql/envelope.hpp"
#include "query/influxql/parsing/parser.hpp"
#include "query/influxql/statements.hpp"
#include "query/request/parameter_values.hpp"
#include "store/model/time_grammar.hpp"

namespace weft::influxql {
namespace {

constexpr size_t kPieceBytes = 192 * kKiB;
constexpr uint64_t kDefaultChunkRows = 10'000;

/// Clients send empty parameters for those that they were not given.
std::optional<std::string_view> given(const Parameters& parameters, std::string_view name) {
  const auto value = parameters.one(name);
  return value && !value->empty() ? value : std::nullopt;
}

std::optional<uint64_t> chunk_rows(const Parameters& parameters) {
  if (given(parameters, "chunked") != "true") return std::nullopt;
  const std::string_view size = given(parameters, "chunk_size").value_or("0");
  const auto rows = whole_text_as<uint64_t>(size);
  if (!rows) fail(Fault::Invalid, "chunk_size={} is not a number of rows", in_quotes(size));
  return *rows == 0 ? kDefaultChunkRows : *rows;
}

std::optional<Duration> epoch_unit(const Parameters& parameters) {
  const auto epoch = given(parameters, "epoch");
  return epoch && epoch != "rfc3339" ? parse_precision(*epoch) : std::nullopt;
}

std::vector<Statement> statements_in(const Parameters& parameters, const Limits& limits,
                                     const std::function<void()>& require_read, const Charge& charge) {
  const std::string_view text = given(parameters, "q").value_or("");
  const std::optional<std::string_view> bindings = given(parameters, "params");
  if (text.size() + bindings.value_or("").size() > limits.record_bytes) {
    fail(Fault::TooLarge, "the query is longer than {} bytes; split it", limits.record_bytes);
  }
  Bindings bound;  // Only statements that read can use them.
  bool may_read = false;
  const auto before_reading = [&] {
    if (std::exchange(may_read, true)) return;
    require_read();
    if (bindings) bound = parse_bindings(*bindings, charge);
  };
  std::vector<Statement> statements;
  try {
    statements = parse_statements(text, bound, {before_reading, charge});
  } catch (const Error& error) {
    if (error.fault() == Fault::Forbidden || error.fault() == Fault::Unavailable) throw;
    fail(error.fault(), "error parsing query: {}", error.what());
  }
  if (statements.empty()) fail(Fault::Invalid, R"(missing required parameter "q": give it a statement)");
  return statements;
}

class QueryAnswer final : public Answer {
 public:
  QueryAnswer(Store& store, const Parameters& parameters, std::string_view accept, const Resources& resources,
              const std::function<void()>& require_read)
      : memory_(*resources.memory),
        statements_(statements_in(parameters, resources.limits, require_read,
                                  charge_to(memory_, "split or shorten the query"))),
        database_{&store, std::string(given(parameters, "db").value_or(kDefaultNamespace)),
                  std::string(given(parameters, "rp").value_or("")), resources},
        epoch_(epoch_unit(parameters)),
        envelope_(accept.starts_with("application/csv") || accept.starts_with("text/csv"), chunk_rows(parameters)) {}

  [[nodiscard]] std::string_view content_type() const override {
    return envelope_.is_csv() ? "text/csv" : "application/json";
  }

  bool next(std::string& out) override {
    const size_t end = out.size() + kPieceBytes;
    for (; statement_ < statements_.size(); ++statement_) {
      if (!continue_statement(out, end)) {
        anything_sent_ = true;
        return false;
      }
    }
    envelope_.finish(out);
    return true;
  }

 private:
  /// Returns whether the statement ended before `out` grew to `end`.
  bool continue_statement(std::string& out, size_t end) {
    const Statement& statement = statements_[statement_];
    const bool resumed = results_ != nullptr;
    const size_t start = out.size();
    try {
      if (!resumed) {
        envelope_.begin_statement(out, statement_, {epoch_, statement.zone});
        if (failed_) fail(Fault::Invalid, "not executed");
        database_.resources.throw_if_stopped();
        results_ = run(statement);
      }
      if (results_ && !write_rows(out, end)) return false;
      envelope_.end_statement(out);
    } catch (const Error& error) {
      const Fault fault = error.fault();
      const bool statements_own = fault == Fault::Invalid || fault == Fault::NotFound || fault == Fault::TooLarge;
      // Rows that have left cannot be taken back, and a cut result must not look whole.
      if (resumed || envelope_.is_csv() || (!statements_own && !anything_sent_)) throw;
      out.resize(start);
      envelope_.begin_statement(out, statement_, {});
      envelope_.end_statement(out, error.what());
      failed_ = true;
    }
    results_.reset();
    in_series_ = false;
    return true;
  }

  /// Null for a statement that has no series.
  [[nodiscard]] std::unique_ptr<Results> run(const Statement& statement) const {
    Database database = database_;
    if (!statement.database.empty() || statement.kind == Statement::Kind::CreateDatabase) {
      database.name = statement.database;
    }
    if (statement.kind == Statement::Kind::Select) return run_select(statement, database);
    if (statement.kind != Statement::Kind::CreateDatabase) return run_show(statement, database);
    const auto problem = name_problem(database.name, database.resources.limits.name_bytes);
    if (problem || database.name.empty()) {
      fail(Fault::Invalid, "the database name {} {}", in_quotes(database.name), problem.value_or("is empty"));
    }
    database.store->create_namespace(database.name);
    return nullptr;
  }

  bool write_rows(std::string& out, size_t end) {
    while (out.size() < end) {
      if (in_series_ && !envelope_.add_rows(out, *results_, end)) return false;
      const SeriesHeading* heading = results_->next_series();
      if (heading == nullptr) return true;
      envelope_.begin_series(*heading);
      in_series_ = true;
    }
    return false;
  }

  Reservation memory_;
  std::vector<Statement> statements_;
  Database database_;
  std::optional<Duration> epoch_;
  Envelope envelope_;

  size_t statement_ = 0;
  std::unique_ptr<Results> results_;  ///< Of that statement, once it has started.
  bool in_series_ = false;
  bool failed_ = false;
  bool anything_sent_ = false;
};

}  // namespace

std::unique_ptr<Answer> answer_query(Store& store, const Parameters& parameters, std::string_view accept,
                                     const Resources& resources, const std::function<void()>& require_read) {
  return std::make_unique<QueryAnswer>(store, parameters, accept, resources, require_read);
}

}  // namespace weft::influxql
