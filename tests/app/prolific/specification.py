"""Checks requests and replies against Prolific's own OpenAPI specification."""

import re

import yaml
from jsonschema import Draft202012Validator

# Lists whose pages the specification does not describe hand out links with this parameter.
OFFSET = "offset"


class Specification:
    def __init__(self, file):
        self.document = yaml.load(file.read_bytes(), getattr(yaml, "CSafeLoader", yaml.SafeLoader))
        # A fixed path wins over one with a parameter.
        self.paths = sorted(self.document["paths"], key=lambda path: path.count("{"))

    def operation(self, method, path):
        for each in self.paths:
            if re.fullmatch(re.sub(r"\{\w+\}", "[^/]+", each), f"/api/v1/{path}"):
                return self.document["paths"][each].get(method.lower())
        return None

    def errors(self, schema, value):
        validator = Draft202012Validator(schema | {"components": self.document["components"]})
        return [f"{error.json_path}: {error.message}" for error in validator.iter_errors(value)]

    def fields(self, schema):
        name = schema.get("$ref", "").rpartition("/")[2]
        return self.document["components"]["schemas"].get(name, schema).get("properties", {})

    def faults_of_request(self, method, path, query, body):
        operation = self.operation(method, path)
        if operation is None:
            return ["There is no such operation."]
        declared = {p["name"]: p for p in operation.get("parameters", []) if p["in"] == "query"}
        faults = [f"{name} is unknown" for name in query.keys() - declared.keys() - {OFFSET}]
        for name, parameter in declared.items():
            if name in query:
                is_number = parameter["schema"].get("type") == "integer" and query[name].isdecimal()
                value = int(query[name]) if is_number else query[name]
                faults += self.errors(parameter["schema"], value)
            elif parameter.get("required"):
                faults.append(f"{name} is missing")
        if "requestBody" not in operation:
            return faults + ["It takes no body."] * (body is not None)
        schema = operation["requestBody"]["content"]["application/json"]["schema"]
        unknown = set(body or {}) - self.fields(schema).keys()
        return faults + self.errors(schema, body) + [f"{name} is unknown" for name in unknown]

    def faults_of_reply(self, method, path, status, body):
        """It describes only the error 400, so the others are held to that."""
        replies = self.operation(method, path)["responses"]
        reply = replies.get("400" if status >= 400 else str(status))
        if reply is None:
            return [f"{status} is not one of its statuses."]
        return self.errors(reply["content"]["application/json"]["schema"], body)

    def wraps_errors(self, method, path):
        reply = self.operation(method, path)["responses"]["400"]
        return "error" in self.fields(reply["content"]["application/json"]["schema"])
