"""The JSON Schema of a stack file, for editors. It describes the plain spelling; a run accepts a little more."""

import json
from typing import Any

import pydantic

from efa_stack import catalog, config


def document() -> str:
    sections: dict[str, Any] = {
        key: (catalog.settings_model(key) | None, pydantic.Field(None, alias=f"{config.NAMESPACE}:{key}"))
        for key in catalog.KEYS
    }
    for name, field in config.StackSettings.model_fields.items():
        alias, default = f"{config.NAMESPACE}:{field.alias}", field.get_default(call_default_factory=True)
        sections[name] = (field.annotation, pydantic.Field(default, alias=alias, description=field.description))
    keys = pydantic.create_model(
        "Config",
        context=(str | None, pydantic.Field(None, alias="kubernetes:context", description="The kubeconfig context.")),
        kubeconfig=(str | None, pydantic.Field(None, alias="kubernetes:kubeconfig", description="One file's path.")),
        **sections,
    )
    stack_file: type[pydantic.BaseModel] = pydantic.create_model("StackFile", config=(keys, ...))
    schema = stack_file.model_json_schema()
    return json.dumps({"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}, indent=1) + "\n"
