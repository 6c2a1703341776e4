#include "daemon/inputs/udp_input.hpp"

#include <algorithm>
#include <array>

#include <linux/sock_diag.h>
#include <netinet/in.h>
#include <poll.h>
#include <spdlog/spdlog.h>

#include "config/memory_size.hpp"
#include "daemon/inputs/message_writer.hpp"
#include "daemon/system/stop_event.hpp"

namespace weft {
namespace {

using namespace std::chrono_literals;
using std::chrono::steady_clock;

constexpr size_t kDatagramsAtOnce = 32;
constexpr size_t kLargestDatagramBytes = 64 * kKiB;
constexpr size_t kSlotBytes = kLargestDatagramBytes + kTextPadding;
/// Under load, a sync for each of these serves thousands of datagrams, well within the 100 ms that is promised.
constexpr auto kCommitPeriod = 10ms;
/// Sleeping, rather than waiting on the socket, spares the sender a wake-up for each datagram.
constexpr auto kNap = 500us;
constexpr auto kLongestDrain = 1s;

class UdpInput {
 public:
  UdpInput(UdpListener listener, Store& store, Services& services)
      : listener_(std::move(listener)),
        options_(write_options(listener_.settings.mapping, services.settings)),
        activity_(services.activity),
        writer_(Input::Udp, store, services) {
    for (size_t slot = 0; slot < kDatagramsAtOnce; ++slot) {
      texts_[slot] = {&buffer_[slot * kSlotBytes], kLargestDatagramBytes};
      messages_[slot].msg_hdr = {.msg_name = &senders_[slot], .msg_iov = &texts_[slot], .msg_iovlen = 1};
    }
    enlarge_buffer();
  }

  void run(const std::stop_token& stop) {
    const StopEvent event(stop);
    for (auto commit_at = steady_clock::now(); !stop.stop_requested();) {
      const size_t received = receive();
      if (const auto now = steady_clock::now(); now >= commit_at || writer_.full()) {
        writer_.advance();
        count_drops();
        commit_at = now + kCommitPeriod;
      }
      if (received == kDatagramsAtOnce) continue;
      if (received > 0 || writer_.full()) {
        std::this_thread::sleep_for(kNap);
      } else if (next_slot_ == filled_slots_) {
        std::ignore = event.wait(socket(), POLLIN, writer_.settled() ? 1min : kCommitPeriod);
      }
    }
    const auto deadline = steady_clock::now() + kLongestDrain;
    while ((!writer_.full() || writer_.settle(stop)) && steady_clock::now() < deadline && receive() > 0) {
    }
    if (!writer_.settle(stop)) spdlog::error("stopping with UDP readings that could not be stored");
  }

 private:
  [[nodiscard]] int socket() const { return listener_.socket.number(); }

  void enlarge_buffer() const {
    const auto wanted = static_cast<int>(listener_.settings.receive_buffer_bytes);
    // The kernel reports twice what it was asked for. A socket unit may have given more than this process could.
    const auto granted = [&] { return get_option(socket(), SOL_SOCKET, SO_RCVBUF) / 2; };
    if (granted() >= wanted || set_option(socket(), SOL_SOCKET, SO_RCVBUFFORCE, wanted)) return;
    set_option(socket(), SOL_SOCKET, SO_RCVBUF, wanted);
    if (granted() < wanted) {
      spdlog::info("the UDP receive buffer is {}, so bursts may be dropped; for more: sysctl -w net.core.rmem_max={}",
                   format_size(granted()), wanted);
    }
  }

  /// Returns how many datagrams it gave the writer. Those that it has no room for stay here until the next call.
  size_t receive() {
    if (writer_.full()) return 0;
    if (next_slot_ == filled_slots_) {
      for (mmsghdr& message : messages_) message.msg_hdr.msg_namelen = sizeof(sockaddr_in6);
      filled_slots_ = std::max(0, recvmmsg(socket(), messages_.data(), messages_.size(), 0, nullptr));
      next_slot_ = 0;
    }
    const size_t first_slot = next_slot_;
    while (next_slot_ < filled_slots_ && !writer_.full()) take(next_slot_++);
    activity_.datagrams += next_slot_ - first_slot;
    return next_slot_ - first_slot;
  }

  void take(size_t slot) {
    const std::vector<Network>& allowed = listener_.settings.allow;
    const auto sender = SocketAddress::from_system(reinterpret_cast<const sockaddr&>(senders_[slot]));
    if (allowed.empty() || std::ranges::any_of(allowed, [&](const Network& one) { return one.contains(sender.ip); })) {
      writer_.add(options_, &buffer_[slot * kSlotBytes], messages_[slot].msg_len, sender);
    } else {
      activity_.reject(Input::Udp, sender.text(), 0, "the sender is in none of the networks of `allow` under [udp]");
    }
  }

  void count_drops() {
    std::array<uint32_t, SK_MEMINFO_VARS> info{};
    socklen_t size = sizeof info;
    if (getsockopt(socket(), SOL_SOCKET, SO_MEMINFO, info.data(), &size) != 0) return;
    const uint32_t dropped = info[SK_MEMINFO_DROPS] - std::exchange(drops_, info[SK_MEMINFO_DROPS]);
    if (dropped == 0) return;
    activity_.dropped_datagrams += dropped;
    activity_.refused_writes.add(
        Input::Udp, "the receive buffer overflowed; send less at once, or raise `receive_buffer` under [udp]", dropped);
  }

  UdpListener listener_;
  WriteOptions options_;
  Activity& activity_;
  MessageWriter writer_;
  Buffer<char> buffer_ = Buffer<char>(kDatagramsAtOnce * kSlotBytes);  ///< Only the pages that are used cost memory.
  std::array<iovec, kDatagramsAtOnce> texts_{};
  std::array<sockaddr_in6, kDatagramsAtOnce> senders_{};
  std::array<mmsghdr, kDatagramsAtOnce> messages_{};
  size_t filled_slots_ = 0;
  size_t next_slot_ = 0;
  uint32_t drops_ = 0;
};

}  // namespace

std::jthread start_udp_input(UdpListener listener, Store& store, Services& services) {
  return std::jthread(
      [input = std::make_unique<UdpInput>(std::move(listener), store, services)](const std::stop_token& stop) {
        pthread_setname_np(pthread_self(), "weft-udp");
        input->run(stop);
      });
}

}  // namespace weft
