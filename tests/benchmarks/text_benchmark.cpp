#include <cmath>
#include <random>
#include <vector>

#include <benchmark/benchmark.h>

#include "query/output/number_text.hpp"
#include "query/output/time_text.hpp"
#include "store/model/time_grammar.hpp"

namespace weft {
namespace {

constexpr size_t kCount = 4096;

template <typename Item, typename Write>
void write_all(benchmark::State& state, const std::vector<Item>& items, Write write) {
  std::vector<char> text(items.size() * TimeWriter::kBytes);
  while (state.KeepRunningBatch(static_cast<int64_t>(items.size()))) {
    char* out = text.data();
    for (const Item item : items) out = write(out, item);
    benchmark::DoNotOptimize(out);
  }
}

void write_floats(benchmark::State& state) {
  std::mt19937_64 random(1);
  const double scale = std::pow(10.0, state.range(0));
  std::vector<double> numbers(kCount);
  for (double& number : numbers)
    number = std::round(std::uniform_real_distribution(-90.0, 300.0)(random) * scale) / scale;
  write_all(state, numbers, [](char* out, double number) { return write_float(out, number); });
}
BENCHMARK(write_floats)->ArgName("decimals")->Arg(0)->Arg(2)->Arg(5)->Arg(14);

void write_integers(benchmark::State& state) {
  std::mt19937_64 random(1);
  std::vector<int64_t> numbers(kCount);
  for (int64_t& number : numbers) number = static_cast<int64_t>(random()) >> (64 - state.range(0));
  write_all(state, numbers, [](char* out, int64_t number) { return write_signed(out, number); });
}
BENCHMARK(write_integers)->ArgName("bits")->Arg(16)->Arg(64);

void write_times(benchmark::State& state, const char* zone, std::optional<Duration> epoch, Duration step) {
  std::vector<Time> times(kCount);
  for (size_t each = 0; each < kCount; ++each) times[each] = 1'700'000'000 * kSecond + static_cast<Time>(each) * step;
  TimeWriter writer({epoch, parse_zone(zone)});
  write_all(state, times, [&](char* out, Time time) { return writer.write(out, time); });
}
BENCHMARK_CAPTURE(write_times, repeated, "UTC", std::nullopt, 0);
BENCHMARK_CAPTURE(write_times, seconds, "UTC", std::nullopt, 10 * kSecond);
BENCHMARK_CAPTURE(write_times, local_milliseconds, "Europe/Paris", std::nullopt, 10'007 * kMillisecond);
BENCHMARK_CAPTURE(write_times, epoch, "UTC", kMillisecond, 10 * kSecond);

}  // namespace
}  // namespace weft
