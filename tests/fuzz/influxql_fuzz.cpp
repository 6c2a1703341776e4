#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "query/influxql/parsing/parser.hpp"
#include "query/influxql/planning/formulas.hpp"
#include "query/influxql/planning/select_plan.hpp"
#include "store/model/error.hpp"

// Any text is refused with an `Error`, or becomes plans whose formulas can be computed.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace weft;
  using namespace weft::influxql;

  static const Bindings bindings = parse_bindings(R"({"text":"a","number":-1.5,"flag":true})");
  const std::vector values{Value::of_int(kMinTime), Value::of_uint(~uint64_t{0}), Value::of_float(1e300),
                           Value::of_bool(true),    Value::of_string("text"),     Value{}};
  try {
    for (const Statement& statement : parse_statements({reinterpret_cast<const char*>(data), size}, bindings)) {
      if (statement.kind != Statement::Kind::Select) continue;
      const SelectPlan plan = plan_select(statement, {{.now = 1'717'243'200 * kSecond}});
      require(plan.columns.size() == plan.formulas.size() + 1, "each column but the time has a formula");
      Chunk inputs{Buffer<uint32_t>(values.size(), 0), Buffer<Time>(values.size(), 0), {}};
      for (uint32_t slot = 0; slot < plan.inputs.size(); ++slot) {
        Column& column = inputs.columns.emplace_back(Column{.position = slot});
        for (const Value& value : values) column.append(column.size(), value);
      }
      for (const Expression& formula : plan.formulas) {
        const Column result = formula_of(formula).evaluate(inputs);
        for (size_t cell = 0; cell < result.size(); ++cell) {
          require(std::isfinite(result.value(cell).to_double()), "floats are finite");
        }
      }
    }
  } catch (const Error& error) {
    require(error.fault() == Fault::Invalid, "bad text is the sender's fault");
  }
  return 0;
}
