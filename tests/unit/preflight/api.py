"""An API server in memory, behind the real `Reader`. It knows discovery, gets, and lists with selectors."""

import copy
import itertools
import json
import pickle
import re
import time

from efa_stack.cluster.transport import Rejected, Unavailable
from efa_stack.core import errors

# By apiVersion, each kind and whether it is namespaced.
BUILT_IN = {
    "v1": {
        **dict.fromkeys(["Node", "Namespace"], False),
        **dict.fromkeys(["Pod", "ConfigMap", "Secret", "ServiceAccount", "PersistentVolumeClaim", "Event"], True),
        "ResourceQuota": True,
    },
    "apps/v1": {"DaemonSet": True, "Deployment": True},
    "rbac.authorization.k8s.io/v1": {
        "Role": True,
        "RoleBinding": True,
        "ClusterRole": False,
        "ClusterRoleBinding": False,
    },
    "node.k8s.io/v1": {"RuntimeClass": False},
    "apiextensions.k8s.io/v1": {"CustomResourceDefinition": False},
    "nfd.k8s-sigs.io/v1alpha1": {"NodeFeatureRule": False},
    "kmm.sigs.x-k8s.io/v1beta1": {"Module": True, "NodeModulesConfig": False, "ModuleImagesConfig": True},
}
_PATH = re.compile(r"/(?:api/(v1)|apis/([^/]+/[^/]+))(?:/namespaces/([^/]+)(?=/))?(?:/([^/]+))?(?:/([^/]+))?")
_TERM = re.compile(r"(!?)([^,=! ]+)(?:(!?=)([^,]*)| (in|notin) \(([^)]*)\))?")


def key_of(obj):
    return obj["kind"], obj["metadata"].get("namespace") or "", obj["metadata"]["name"]


class Api:
    context = "memory"

    def __init__(self):
        self.kinds = copy.deepcopy(BUILT_IN)
        self.objects = {}
        self.forbidden = set()
        """The plurals that the user may not use."""
        self.cached_reads = []
        self._clock = itertools.count(1)

    def put(self, manifest):
        """Create or replace an object, and return it as stored."""
        obj, tick = json.loads(json.dumps(manifest)), next(self._clock)
        old = self.objects.get(key_of(obj))
        born = {
            "uid": f"uid-{tick}",
            "creationTimestamp": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(tick)),
            "generation": 0,
        }
        kept = {field: (old["metadata"] if old else born)[field] for field in born}
        if old is None or old.get("spec") != obj.get("spec"):
            kept["generation"] += 1
        obj["metadata"] |= kept | {"resourceVersion": str(tick)}
        self.objects[key_of(obj)] = obj
        return obj

    def all(self, kind):
        return [obj for key, obj in sorted(self.objects.items()) if key[0] == kind]

    def request(self, method, path, *, query=None, body=None, accept="", **_):
        if method == "POST":
            resource = body["spec"]["resourceAttributes"]["resource"]
            return {"status": {"allowed": not self.forbidden if resource == "*" else resource not in self.forbidden}}
        if path == "/apis":
            return {"groups": [{"versions": [{"groupVersion": version}]} for version in self.kinds]}
        core, grouped, namespace, plural, name = _PATH.fullmatch(path).groups()
        if self.kinds.get(core or grouped, {}) is None:
            raise Unavailable(errors.Fault(path, "the aggregated API is down"))
        served = {_plural(kind): (kind, scope) for kind, scope in self.kinds.get(core or grouped, {}).items()}
        if plural is None:
            resources = [{"name": name, "kind": kind, "namespaced": scope} for name, (kind, scope) in served.items()]
            return {"resources": [resource | {"verbs": ["get", "list", "delete"]} for resource in resources]}
        if plural in self.forbidden:
            raise Rejected(403, errors.Fault(path, "forbidden"))
        if plural not in served or (name and (served[plural][0], namespace or "", name) not in self.objects):
            raise Rejected(404, errors.Fault(path, "not found"))
        if name:
            return _copy(self.objects[served[plural][0], namespace or "", name])
        if query.get("resourceVersion") == "0":
            self.cached_reads.append((plural, accept))
        return self._list(served[plural][0], namespace, query, accept)

    def _list(self, kind, namespace, query, accept):
        items = [
            _copy(obj)
            for obj in self.all(kind)
            if namespace in (None, obj["metadata"].get("namespace"))
            and matches(query.get("labelSelector", ""), obj["metadata"].get("labels", {}))
            and matches(query.get("fieldSelector", ""), _fields(obj))
        ]
        if "as=Table" in accept:
            rows = [{"cells": [obj["metadata"]["name"], _fields(obj)["kernel"]]} for obj in items]
            return {"columnDefinitions": [{"name": "Name"}, {"name": "Kernel-Version"}], "rows": rows}
        if "as=PartialObjectMetadataList" in accept:
            items = [{"metadata": obj["metadata"]} for obj in items]
        return {"metadata": {}, "items": items}


def matches(selector, labels):
    for negated, key, equality, value, membership, values in _TERM.findall(selector):
        if equality:
            holds = (labels.get(key) == value) == (equality == "=")
        elif membership:
            holds = (labels.get(key) in values.split(",")) == (membership == "in")
        else:
            holds = (key in labels) != bool(negated)
        if not holds:
            return False
    return True


def _copy(obj):
    """Several times quicker than `copy.deepcopy`."""
    return pickle.loads(pickle.dumps(obj))


def _fields(obj):
    return {
        "metadata.name": obj["metadata"]["name"],
        "spec.driver": obj.get("spec", {}).get("driver", ""),
        "spec.nodeName": obj.get("spec", {}).get("nodeName", ""),
        "status.phase": obj.get("status", {}).get("phase", ""),
        "kernel": obj.get("status", {}).get("nodeInfo", {}).get("kernelVersion", ""),
    }


def _plural(kind):
    if kind.endswith(("ogy", "icy", "ery")):
        return f"{kind.lower()[:-1]}ies"
    return kind.lower() + ("es" if kind.endswith("s") else "s")
