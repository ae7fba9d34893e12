"""What later code must keep of a recorded stack."""

from tools.release import fixture as fixtures
from tools.release import observations

# Sentences for people, which may be reworded.
_PROSE = {"afterDestroy", "detail", "message", "remedy"}
# One more label in it would be another value, and not a new output.
_WHOLE = {"nodeSelector"}
_REACHES_A_NODE = {"Module", "NodeFeatureRule", "MachineConfig", "SriovFecNodeConfig"}


def released_outputs(fixture, cluster_ids):
    [root] = [entry for entry in fixture.read("state.yaml", cluster_ids) if entry["type"] == "pulumi:pulumi:Stack"]
    return root["outputs"]


def assert_outputs_kept(released, present):
    assert _as_far_as(released, present) == _as_far_as(released, released)


def _as_far_as(released, present, key=""):
    """Return `present` without the keys and problems that came after the release."""
    if key in _PROSE:
        return type(present)
    if isinstance(released, dict) and isinstance(present, dict) and key not in _WHOLE:
        return {name: _as_far_as(released[name], present[name], name) for name in released if name in present}
    if isinstance(released, list) and isinstance(present, list):
        if key == "problems":
            present = [problem for problem in present if problem["cause"] in {old["cause"] for old in released}]
        if len(released) == len(present):
            return [_as_far_as(old, new) for old, new in zip(released, present, strict=True)]
    return present


def missing_keys(released_paths, document):
    return sorted(set(released_paths) - set(observations.key_paths(document)))


def declared(stack):
    """Return the manifests in a stack's state, by logical name."""
    objects = filter(fixtures.is_object, stack.resources())
    return {fixtures.logical_name(resource): resource["inputs"] for resource in objects}


def reaching_nodes(manifests):
    """Return the parts of the manifests in which a change restarts a pod, reloads a driver or reboots a node."""
    parts = {}
    for name, manifest in manifests.items():
        if manifest["kind"] == "DaemonSet":
            parts[name] = {field: manifest["spec"][field] for field in ("selector", "template")}
        elif manifest["kind"] in _REACHES_A_NODE:
            parts[name] = manifest["spec"]
    return parts
