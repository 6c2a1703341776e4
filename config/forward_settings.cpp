#include "config/forward_settings.hpp"

#include <algorithm>
#include <utility>

#include "config/section.hpp"
#include "net/url.hpp"
#include "store/model/error.hpp"
#include "store/model/names.hpp"
#include "store/model/policy_names.hpp"

namespace weft {

std::optional<std::string> ForwardSettings::destination_of(std::string_view local) const {
  if (space.empty()) {
    if (into.empty()) return std::string(local);
    return local == kDefaultNamespace ? into : fmt::format("{}/{}", into, local);
  }
  if (local != space && !policy_of(local, space)) return std::nullopt;
  return (into.empty() ? space : into) + std::string(local.substr(space.size()));
}

void read_forward(Section& section, size_t name_bytes, std::vector<ForwardSettings>& all) {
  ForwardSettings forward;
  section.read_text("url", [&](const std::string& text) {
    const auto url = Url::parse(text);
    if (!url) fail(Fault::Invalid, "write it as http://HOST:8686 or https://HOST:8686; a token goes in `token_file`");
    forward.url = url->text;
  });
  section.read_secret("token", "token_file", forward.token);
  section.read("tls_ca", forward.tls_ca);
  const auto read_name = [&](std::string_view key, std::string& name) {
    section.read_text(key, [&](const std::string& text) {
      if (text.empty()) fail(Fault::Invalid, "give a namespace, or leave it out");
      if (const auto problem = name_problem(text, name_bytes)) fail(Fault::Invalid, "the name {}", *problem);
      name = text;
    });
  };
  read_name("namespace", forward.space);
  read_name("into", forward.into);
  section.read_duration("warn_after", kSecond, 366 * kDay, forward.warn_after);
  if (forward.url.empty()) section.refuse(R"(add a url, such as url = "https://centre.example.org:8686")");
  forward.token.erase(forward.token.find_last_not_of(" \t\r") + 1);
  if (!forward.token.empty() && !fits_in_header(forward.token)) {
    section.refuse("the token must be one word, as `weft token` printed it");
  }
  if (std::ranges::count(all, forward.key(), &ForwardSettings::key) > 0) {
    section.refuse("another [[forward]] table sends the same readings to the same place; remove one");
  }
  all.push_back(std::move(forward));
}

}  // namespace weft
