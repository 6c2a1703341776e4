#include "daemon/http/exchange.hpp"

#include <algorithm>

#include <spdlog/spdlog.h>

#include "columnar/media_types.hpp"
#include "daemon/routes/route_table.hpp"
#include "ingest/text/text.hpp"
#include "store/model/memory_wait.hpp"

namespace weft {
namespace {

/// Less than this fits one packet anyway.
constexpr size_t kLeastCompressedBytes = kKiB;
/// Smaller pieces are gathered, so that a short result goes out in one write, with its length.
constexpr size_t kLeastPieceBytes = 16 * kKiB;
/// A head of up to this size is part of what each connection may hold.
constexpr size_t kUsualHeadBytes = 2 * kKiB;

/// Its sender means something by it: a setting, or the narrowing of a delete. InfluxDB's routes are as lax as its own.
void refuse_unread_body(const Route& route, std::string_view body) {
  if (route.takes_readings || route.takes_body || route.influx || trimmed(body).empty() || trimmed(body) == "{}")
    return;
  fail(Fault::Invalid, "{} {} takes no body, and would ignore {}; parameters go in the URL, and settings to a table",
       route.method, route.path, in_quotes(body));
}

bool stores_readings(const Route* route) { return route != nullptr && route->takes_readings && !route->is_dry_run; }

size_t body_limit(const Route& route, const Settings& settings) {
  // A form or a JSON document grows many times over when it is parsed.
  const size_t most_document_bytes = std::min(settings.memory_bytes / 64, 16 * kMiB);
  return route.takes_readings ? settings.limits.body_bytes : std::min(settings.limits.body_bytes, most_document_bytes);
}

}  // namespace

Exchange::Exchange(const ServerContext& context, MemoryPool& long_heads, const SocketAddress& peer,
                   const std::function<void()>& wake)
    : context_(context),
      peer_(peer),
      wake_(wake),
      head_memory_(long_heads),
      most_head_bytes_(long_heads.capacity_bytes()),
      store_(context.store, grant_),
      handler_memory_(context.services.budget.queries),
      pieces_memory_(context.services.budget.queries) {}

void Exchange::count_head(size_t bytes) {
  if (bytes <= kUsualHeadBytes || head_memory_.try_resize(bytes)) return;
  if (bytes > most_head_bytes_)
    fail(Fault::TooLarge, "the URL has too many parameters for the memory budget; give fewer");
  fail_for_want_of_memory();
}

void Exchange::read_target(size_t head_bytes) {
  const RequestHead& head = parser_.head();
  std::string_view target = head.target;
  if (target.starts_with("http")) {  // As sent to a proxy.
    target.remove_prefix(std::min(target.size(), target.find('/', target.find("//") + 2)));
  }
  const std::string_view path = target.substr(0, target.find('?'));
  is_write_ = head.method == "POST" || head.method == "PUT" || head.method == "PATCH";
  RouteMatch match = find_route(head.method, path);
  if (match.route == nullptr) {
    is_write_ |= head.method == "GET" && stores_readings(find_route("POST", path).route);
    refuse(405, fmt::format("{} takes {}, not {}", in_quotes(path), match.methods, in_quotes(head.method)));
    response_.headers += fmt::format("Allow: {}\r\n", match.methods);
    return;
  }
  route_ = match.route;
  is_write_ = stores_readings(route_);
  name_ = std::move(match.name);
  count_head(head_bytes + decoded_form_bytes(target.substr(path.size())));
  if (path.size() < target.size()) parameters_ = Parameters::from_form(target.substr(path.size() + 1));

  // In a delete these stay, to be refused: a slip of the hand must not pass for a credential and widen it.
  const auto is_credential = [](const Parameters::Entry& entry) { return entry.first == "u" || entry.first == "p"; };
  if (head.method == "DELETE" || std::ranges::none_of(parameters_.entries(), is_credential)) return;
  password_ = parameters_.one("p").value_or("");
  std::vector<Parameters::Entry> others;
  std::ranges::remove_copy_if(parameters_.entries(), std::back_inserter(others), is_credential);
  parameters_ = Parameters(std::move(others));
}

Grant Exchange::identify() const {
  const RequestHead& head = parser_.head();
  return context_.gate.identify({head.authorization, password_, head.host, head.origin, head.fetch_site}, route_->need);
}

void Exchange::admit(std::string_view head_text) {
  parser_.read_head(head_text);
  read_target(head_text.size());
  if (!routed()) return;
  grant_ = identify();  // First, so that a refusal can name the token.
  require_need(grant_, route_->need);
  if (route_->parameters) parameters_.allow_only(*route_->parameters);
  if (route_->takes_readings && parser_.unframed() && !parser_.head().content_type.empty()) {
    // A device that prints its own requests would otherwise get 204 for readings that were never read.
    fail(Fault::Invalid, "the request has a Content-Type but no length; add a Content-Length header");
  }
  if (lane() != Lane::Network) stop_ = {};
  body_.emplace(context_.services.budget, body_limit(*route_, context_.services.settings), parser_.content_length(),
                parser_.done() ? std::nullopt : compression_named(parser_.head().content_encoding));
}

/// Without a bound, queries whose clients have stopped reading would pile up. Large queries may overdraw the pool by
/// a third, so a first try, which may be a short query, is let in until it is overdrawn by half.
void Exchange::admit_query() {
  const MemoryPool& pool = context_.services.budget.queries;
  const size_t overdraft_bytes = tried_ ? 0 : pool.capacity_bytes() / 2;
  if (pool.used_bytes() > pool.capacity_bytes() + overdraft_bytes) fail_for_want_of_memory();
  tried_ = true;
  pieces_memory_.force_resize(kLeastPieceBytes);
}

void Exchange::run() noexcept {
  MemoryWaits waits(stop_.get_token(), /*can_restart=*/lane() == Lane::Query);
  try {
    // The request is made first, so that it outlasts a refusal for want of memory and can be tried again.
    if (!request_) {
      request_.emplace(Request{*route_, parser_.head(), peer_, name_, parameters_, body_->finish(), grant_, store_,
                               context_.services, handler_memory_, stop_.get_token(), wake_});
    }
    if (lane() == Lane::Query || lane() == Lane::Change) pool_user_.emplace(context_.services.budget.queries);
    if (lane() == Lane::Query) admit_query();
    refuse_unread_body(*route_, request_->body.view());
    response_ = route_->handle(*request_);
    if (response_.deferred) return resume();
    begin_body();
  } catch (...) {
    refuse();
  }
  gave_up_waiting_ = waits.gave_up();
}

void Exchange::resume() noexcept {
  try {
    auto answer = response_.deferred->resume();
    if (!answer) return;
    response_ = std::move(*answer);
    begin_body();
  } catch (...) {
    refuse();
  }
}

void Exchange::forget_stop() {
  stop_ = {};
  tried_ = false;
  if (request_) request_->stop = stop_.get_token();
}

bool Exchange::starved() const {
  const MemoryPool& pool = context_.services.budget.queries;
  // With the pool all but empty, a 503 has some other cause, which waiting for memory would not mend.
  const bool others_hold_memory = pool.used_bytes() > pool.capacity_bytes() / 8;
  return lane() == Lane::Query && response_.status == 503 && !stop_.stop_requested() &&
         (gave_up_waiting_ || others_hold_memory);
}

void Exchange::pull() {
  std::string& piece = response_.body;
  do {
    flow_ = response_.stream(piece);
  } while (flow_ == Flow::More && piece.size() < kLeastPieceBytes);
  if (flow_ == Flow::End) response_.stream = nullptr;  // Its snapshot need not wait for the client.
}

void Exchange::begin_body() {
  if (response_.stream) pull();
  // By now a long answer holds about what it will need. This is the last moment at which it can wait instead of break.
  if (flow_ == Flow::More && lane() == Lane::Query) context_.services.budget.queries.throw_if_crowded();
  if (flow_ == Flow::Waiting) pool_user_.reset();  // A live feed stays for long, and holds next to nothing.
  const bool is_compressed = response_.content_type == columnar::kParquetMediaType;
  if (flow_ != Flow::Waiting && response_.body.size() >= kLeastCompressedBytes && !is_compressed) {
    compressor_ = Compressor::for_client(parser_.head().accept_encoding);
  }
  if (compressor_) {
    response_.headers += fmt::format("Content-Encoding: {}\r\nVary: Accept-Encoding\r\n", compressor_->name());
  }
  if (!response_.body.empty()) encode();
  if (flow_ == Flow::End) body_.reset();
}

void Exchange::encode() {
  std::string& piece = response_.body;
  if (compressor_) {
    std::swap(piece, plain_piece_);
    piece.clear();
    compressor_->compress(plain_piece_, flow_ == Flow::End, piece);
  }
  if (flow_ == Flow::End) compressor_.reset();
  pieces_memory_.force_resize(piece.capacity() + plain_piece_.capacity() +
                              (compressor_ ? Compressor::kMemoryBytes : 0));
}

void Exchange::produce() {
  MemoryWaits waits(stop_.get_token(), /*can_restart=*/false);
  try {
    require_need(identify(), route_->need);  // A token that is revoked ends its streams.
    response_.body.clear();
    pull();
    encode();
  } catch (const std::exception& error) {
    if (!stop_.stop_requested()) spdlog::warn("broke off an answer to {}: {}", route_->path, error.what());
    throw;
  }
}

void Exchange::refuse() noexcept {
  try {
    throw;
  } catch (const Error& error) {
    refuse(status_of(error.fault()), error.what());
  } catch (const std::bad_alloc&) {
    refuse(503, "the system has no memory to give; retry shortly");
  } catch (const std::exception& error) {
    refuse(500, error.what());
  }
}

void Exchange::refuse(int status, std::string_view message) {
  if (status == 500) spdlog::error("{}: {}", route_ != nullptr ? route_->path : "HTTP", message);
  if (is_write_) {
    Activity& activity = context_.services.activity;
    if (status >= 500) activity.refused_writes.add(Input::Http, message);
    const Refusal refusal{0, std::string(message), std::string(store_.refused_sensor())};
    if (status == 503) {
      activity.list(Input::Http, peer_.text(), refusal, grant_.token_name());
    } else {
      activity.reject(Input::Http, peer_.text(), refusal, grant_.token_name());
    }
  }
  response_ = error_response(route_, status, message);
  flow_ = Flow::End;
  compressor_.reset();
  plain_piece_.clear();
  plain_piece_.shrink_to_fit();
  pieces_memory_.force_resize(0);
  handler_memory_.force_resize(0);
  pool_user_.reset();
  if (!request_ || lane() != Lane::Query) body_.reset();
}

}  // namespace weft
