#include <array>
#include <random>
#include <string_view>

#include <benchmark/benchmark.h>

#include "query/expression/parser.hpp"

namespace weft {
namespace {

constexpr uint32_t kRows = 16'384;
constexpr std::array<std::string_view, 6> kNames = {"x", "y", "i", "j", "mixed", "sparse"};

Chunk readings() {
  std::mt19937 random(1);
  Chunk chunk{Buffer<uint32_t>(kRows, 0), Buffer<Time>(kRows, 0), {}};
  for (const std::string_view name : kNames) {
    Column& column = chunk.columns.emplace_back(Column{.position = static_cast<uint32_t>(chunk.columns.size())});
    for (uint32_t row = 0; row < kRows; ++row) {
      if (name == "sparse" && random() % 10 == 0) continue;
      const auto number = static_cast<int32_t>(random() % 5000 + 1);
      const bool is_whole = name == "i" || name == "j" || (name == "mixed" && random() % 2 == 0);
      column.append(row, is_whole ? Value::of_int(number) : Value::of_float(number / 10.0));
    }
  }
  return chunk;
}

/// Reports the time for each row and operator, with reading the operands and writing the result.
void evaluate(benchmark::State& state, std::string_view text, int operators) {
  const Chunk chunk = readings();
  const Formula formula = parse_formula(text, kNames);
  for ([[maybe_unused]] auto round : state) benchmark::DoNotOptimize(formula.evaluate(chunk));
  state.counters["value"] = benchmark::Counter(
      kRows * operators, benchmark::Counter::kIsIterationInvariantRate | benchmark::Counter::kInvert);
}

BENCHMARK_CAPTURE(evaluate, multiply_floats, "x*y", 1);
BENCHMARK_CAPTURE(evaluate, divide_floats, "x/y", 1);
BENCHMARK_CAPTURE(evaluate, remainder_of_floats, "x%y", 1);
BENCHMARK_CAPTURE(evaluate, add_integers, "i+j", 1);
BENCHMARK_CAPTURE(evaluate, multiply_integers, "i*j", 1);
BENCHMARK_CAPTURE(evaluate, divide_integers, "i/j", 1);
BENCHMARK_CAPTURE(evaluate, remainder_of_integers, "i%j", 1);
BENCHMARK_CAPTURE(evaluate, multiply_mixed, "mixed*2", 1);
BENCHMARK_CAPTURE(evaluate, multiply_sparse, "sparse*x", 1);
BENCHMARK_CAPTURE(evaluate, compare, "x>100", 1);
BENCHMARK_CAPTURE(evaluate, choose, "if(x>y and i<j, x*1.8+32, coalesce(sparse, 0))", 7);

}  // namespace
}  // namespace weft
