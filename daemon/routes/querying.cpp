#include "daemon/routes/querying.hpp"

namespace weft {

Resources resources_of(const Request& request) {
  return {&request.services.budget.queries, request.services.settings.limits, system_time(), request.stop};
}

Parameters with_form_body(const Request& request) {
  std::string_view form = request.body.view();
  form = form.substr(0, form.find_last_not_of("\r\n") + 1);  // As a file or a shell leaves it.
  if (form.starts_with('{')) fail(Fault::Invalid, "send the parameters as a form (a=1&b=2), not as JSON");
  Parameters parameters = request.parameters;
  const Parameters more = Parameters::from_form(form);
  for (const auto& [name, value] : more.entries()) parameters.add(name, value);
  return parameters;
}

Response streamed(std::unique_ptr<Answer> answer) {
  const std::string_view content_type = answer->content_type();
  return {.content_type = content_type, .stream = [shared = std::shared_ptr(std::move(answer))](std::string& piece) {
            return shared->next(piece) ? Flow::End : Flow::More;
          }};
}

}  // namespace weft
