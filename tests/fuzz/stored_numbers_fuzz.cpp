#include <numeric>

#include "store/local/codec/floats.hpp"
#include "tests/fuzz/store_input.hpp"

// Integers and floats: the input is read both as numbers to encode, and as an encoding.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace weft;
  return fuzz_stored(data, size, [](ByteReader& in) {
    using Encode = void (*)(std::span<const uint64_t>, Runs, Effort, ByteWriter&);
    using Decode = void (*)(ByteReader&, Runs, std::span<uint64_t>);
    const auto choice = in.fixed<uint8_t>();
    const Encode encode = (choice & 1U) != 0 ? Encode{encode_floats} : Encode{encode_integers};
    const Decode decode = (choice & 1U) != 0 ? Decode{decode_floats} : Decode{decode_integers};
    std::vector<uint32_t> runs(1 + (choice >> 5U));
    for (uint32_t& run : runs) run = 1 + in.fixed<uint8_t>();
    std::vector<uint64_t> values(std::reduce(runs.begin(), runs.end()));
    if ((choice & 2U) != 0) {
      decode(in, runs, values);
    } else {
      in.rest().copy(reinterpret_cast<char*>(values.data()), values.size() * sizeof(uint64_t));
    }

    ByteWriter out;
    encode(values, runs, (choice & 4U) != 0 ? Effort::Thorough : Effort::Quick, out);
    std::vector<uint64_t> decoded(values.size());
    try {
      ByteReader encoded(out.view());
      decode(encoded, runs, decoded);
      require(encoded.at_end() && decoded == values, "numbers come back exactly");
    } catch (const Error&) {
      require(false, "what was encoded decodes");
    }
  });
}
