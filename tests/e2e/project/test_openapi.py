"""/openapi.json against the running daemon. tests/console/ holds it to the table of routes and parameters."""
import jsonschema
import pytest


@pytest.fixture(scope="module")
def document(shared_weftd):
    shared_weftd.write({"sensor": "a", "v": 1})
    return shared_weftd.query("/openapi.json")


def resolved(document, node):
    return jsonschema.RefResolver("", document).resolve(node["$ref"])[1] if "$ref" in node else node


def references_in(node):
    if isinstance(node, dict) and "$ref" in node:
        yield node["$ref"]
    elif isinstance(node, (dict, list)):
        for child in node.values() if isinstance(node, dict) else node:
            yield from references_in(child)


def test_every_component_is_used_and_every_reference_leads_to_one(document, shared_weftd):
    components = {f"#/components/{kind}/{name}" for kind, members in document["components"].items()
                  for name in members if kind != "securitySchemes"}
    assert set(references_in(document)) == components
    assert document["info"]["version"] == shared_weftd.query("/health")["version"]


@pytest.mark.parametrize("method, path, body, parameters, status", [
    ("get", "/v1/readings", None, {}, 200),
    ("get", "/v1/readings", None, {"explain": True}, 200),
    ("get", "/v1/readings", None, {"table": "absent"}, 404),
    ("post", "/v1/readings", "m v=1\nm v=", {}, 400),
    ("delete", "/v1/readings", None, {"sensor": "a", "dry_run": True}, 200),
    ("post", "/v1/preview", "m v=1\nm v=", {}, 200),
    ("post", "/v1/query", "sensor=a", {}, 200),
    ("get", "/v1/latest", None, {}, 200),
    ("get", "/v1/sensors", None, {}, 200),
    ("post", "/v1/rename", None, {"sensor": "a", "as": "b", "dry_run": True}, 200),
    ("get", "/v1/digests", None, {}, 200),
    ("get", "/v1/namespaces", None, {}, 200),
    ("get", "/v1/tables", None, {}, 200),
    ("get", "/v1/tables/{name}", None, {}, 200),
    ("put", "/v1/tables/{name}", {"retention": "9d", "families": {"f": {"max_versions": 2}}}, {}, 200),
    ("get", "/v1/rejects", None, {}, 200),
    ("get", "/health", None, {}, 200),
])
def test_answers_have_the_documented_form(document, shared_weftd, method, path, body, parameters, status):
    reply = shared_weftd.request(method.upper(), path.format(name="readings"), body, **parameters).expect(status)
    responses = document["paths"][path][method]["responses"]
    response = resolved(document, responses.get(str(status), responses["default"]))
    schema = response["content"]["application/json"]["schema"]
    jsonschema.Draft202012Validator(schema, resolver=jsonschema.RefResolver("", document)).validate(reply.json)


@pytest.mark.parametrize("method, path", [("get", "/v1/readings"), ("post", "/v1/preview")])
def test_each_listed_choice_is_accepted_and_no_made_up_one(document, shared_weftd, method, path):
    parameters = [resolved(document, parameter) for parameter in document["paths"][path][method]["parameters"]]
    choices = {one["name"]: one["schema"]["enum"] for one in parameters if "enum" in one["schema"]}
    assert "format" in choices
    for name, values in choices.items():
        for value in values:
            needed = {"separator": {"format": "csv"}, "decimal": {"format": "csv"},
                      "combine": {"by": "none", "agg": "last"}}.get(name, {})
            reply = shared_weftd.request(method.upper(), path, **{name: value}, **needed)
            if method == "post" and value in ("arrow", "parquet"):
                reply.expect(400, "the file is empty")
            else:
                reply.expect(200)
        shared_weftd.request(method.upper(), path, **{name: "made-up"}).expect(400, name)
