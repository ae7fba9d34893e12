"""The floor: declares the objects of a finished run as constants, in the same order, and reads no cluster."""

import json
from pathlib import Path

import pulumi

declared: dict[str, pulumi.Resource] = {}
provider = None
for entry in json.loads(Path("resources.json").read_text()):
    name = entry["urn"].rpartition("::")[2]
    if entry["type"] == "pulumi:providers:kubernetes":
        version = entry["inputs"].pop("version")
        provider = pulumi.ProviderResource("kubernetes", name, entry["inputs"], pulumi.ResourceOptions(version=version))
    else:
        after = [declared[urn] for urn in entry["dependencies"]]
        options = pulumi.ResourceOptions(provider=provider, depends_on=after)
        declared[entry["urn"]] = pulumi.CustomResource(entry["type"], name, entry["inputs"], options)
