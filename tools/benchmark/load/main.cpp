// The part of tools/bench that must cost next to nothing: it shares the cores with the server that it measures.

#include <chrono>
#include <csignal>
#include <cstdio>
#include <iostream>
#include <span>
#include <string>
#include <thread>
#include <vector>

#include <fmt/format.h>

#include "tools/benchmark/load/body_file.hpp"
#include "tools/benchmark/load/body_writer.hpp"
#include "tools/benchmark/load/datagrams.hpp"
#include "tools/benchmark/load/generators.hpp"
#include "tools/benchmark/load/http_client.hpp"

namespace weft::load {
namespace {

constexpr std::string_view kUsage = R"(Usage: weft-load COMMAND, where COMMAND is one of
  generate DATA                                        bodies to standard output, their counts to standard error
  stream PORT CONNECTIONS TARGET ENCODING DATA         posts bodies as they are generated; prints their counts
  post PORT CONNECTIONS TARGET ENCODING FILE FIRST END posts a range of a file's bodies
  udp PORT PER_SECOND FILE                             sends a file's bodies as datagrams
  get PORT PAUSE_SECONDS LIMIT_SECONDS                 gets the targets on standard input; prints each one's seconds
and DATA is GENERATOR SENSORS STEPS START_SECONDS FORMAT BODY_BYTES.
)";

using Arguments = std::span<const std::string>;

double seconds_since(Clock::time_point start) { return std::chrono::duration<double>(Clock::now() - start).count(); }

std::uint16_t port_of(const std::string& text) { return static_cast<std::uint16_t>(std::stoi(text)); }

std::string generate_bodies(Arguments data, BodySink sink) {
  BodyWriter writer(data[4], std::stoul(data[5]), std::move(sink));
  run_generator(data[0], {std::stoul(data[1]), std::stol(data[2]), std::stol(data[3]) * kSecond},
                [&](const Reading& reading) { writer.add(reading); });
  return writer.finish();
}

/// Posts bodies as PORT CONNECTIONS TARGET ENCODING say.
class Poster {
 public:
  explicit Poster(Arguments arguments)
      : client(port_of(arguments[0]), std::stoul(arguments[1])),
        head_(fmt::format("POST {} HTTP/1.1\r\nHost: 127.0.0.1:{}\r\n", arguments[2], arguments[0])) {
    if (arguments[3] != "identity") head_ += fmt::format("Content-Encoding: {}\r\n", arguments[3]);
  }

  void post(std::string_view body, FileRange rest = {}) {
    request_ = head_;
    request_.append("Content-Length: ").append(std::to_string(body.size() + rest.size)).append("\r\n\r\n").append(body);
    client.send(request_, rest);
  }

  HttpClient client;

 private:
  std::string head_;
  std::string request_;
};

void generate_command(Arguments data) {
  const std::string counts = generate_bodies(data, [](std::string_view body) { BodyFile::append(stdout, body); });
  checked(std::fflush(stdout), "write the bodies");
  fmt::print(stderr, "{}\n", counts);
}

void stream_command(Arguments arguments) {
  Poster poster(arguments);
  const std::string counts = generate_bodies(arguments.subspan(4), [&](std::string_view body) { poster.post(body); });
  poster.client.finish();
  fmt::print("{}\n", counts);
}

void post_command(Arguments arguments) {
  constexpr std::size_t kLargestCopiedBytes = 16 << 10;
  const BodyFile file(arguments[4]);
  const std::size_t end = std::min(std::stoul(arguments[6]), file.bodies().size());
  Poster poster(arguments);
  const auto start = Clock::now();
  for (std::size_t i = std::stoul(arguments[5]); i < end; ++i) {
    const std::string_view body = file.bodies()[i];
    if (body.size() <= kLargestCopiedBytes) {
      poster.post(body);
    } else {
      poster.post({}, {file.descriptor(), file.offset_of(body), body.size()});
    }
  }
  poster.client.finish();
  fmt::print("{{\"seconds\":{},\"retries\":{}}}\n", seconds_since(start), poster.client.retries());
}

void udp_command(Arguments arguments) {
  const BodyFile file(arguments[2]);
  const auto start = Clock::now();
  send_datagrams(port_of(arguments[0]), file.bodies(), std::stod(arguments[1]));
  fmt::print("{{\"seconds\":{}}}\n", seconds_since(start));
}

void get_command(Arguments arguments) {
  constexpr std::size_t kFewestRuns = 3;
  std::vector<std::string> requests;
  for (std::string target; std::getline(std::cin, target);) {
    requests.push_back(fmt::format("GET {} HTTP/1.1\r\nHost: 127.0.0.1:{}\r\n\r\n", target, arguments[0]));
  }
  HttpClient client(port_of(arguments[0]), 1);
  const std::chrono::duration<double> pause(std::stod(arguments[1]));
  const double limit_seconds = std::stod(arguments[2]);
  const auto first_start = Clock::now();
  for (std::size_t i = 0; i < requests.size() && (i < kFewestRuns || seconds_since(first_start) < limit_seconds); ++i) {
    const auto start = Clock::now();
    client.send(requests[i]);
    client.finish();
    fmt::print("{}\n", seconds_since(start));
    std::fflush(stdout);  // The caller may end this process at any time.
    std::this_thread::sleep_for(pause);
  }
}

struct Command {
  std::string_view name;
  std::size_t argument_count;
  void (*run)(Arguments);
};

constexpr Command kCommands[] = {{"generate", 6, generate_command},
                                 {"stream", 10, stream_command},
                                 {"post", 7, post_command},
                                 {"udp", 3, udp_command},
                                 {"get", 3, get_command}};

}  // namespace
}  // namespace weft::load

int main(int argc, char** argv) {
  std::signal(SIGPIPE, SIG_IGN);
  const std::vector<std::string> words(argv + 1, argv + argc);
  for (const auto& command : weft::load::kCommands) {
    if (words.size() != command.argument_count + 1 || words[0] != command.name) continue;
    try {
      command.run(std::span(words).subspan(1));
      return 0;
    } catch (const std::exception& error) {
      fmt::print(stderr, "weft-load: {}\n", error.what());
      return 1;
    }
  }
  fmt::print(stderr, "{}", weft::load::kUsage);
  return 2;
}
