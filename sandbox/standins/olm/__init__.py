"""The Operator Lifecycle Manager, flaws included.

Comments cite files under pkg/controller in operator-framework/operator-lifecycle-manager, at commit 992bb09.

A valid Subscription leads to an InstallPlan, the CRDs, the Deployments and a ClusterServiceVersion (CSV), in that
order. The operator's stand-in starts once its CSV has succeeded. Until KMM's webhook is ready, its Deployments block
every write of a Module and every delete of a namespace. The garbage collector takes up to 30 s to notice a new CRD.

`spec.InstallFault` stages most failures. Beside those:

- A wrong package, channel or catalog gives `ResolutionFailed`, as does a CSV whose Subscription was deleted.
- An unhealthy catalog loses its PackageManifests, and holds up the Subscriptions to other catalogs too.
- A failure to resolve or unpack shows on every Subscription in the namespace, until a plan is made.
- One `Manual` Subscription makes the namespace's plans wait for `spec.approved`.
- No OperatorGroup, or several, shows only in the sandbox's log before an install, and on the CSV after it.
- A deleted CSV takes its Deployments and webhooks along, leaves the CRDs, and is not made again.

It upgrades no operator, resolves no dependency, makes no catalog pod or unpack Job, and does not notice two groups that
provide one API. An NFD or KMM that is there from the start has no pods, and such an NFD no master or worker workload.
A PackageManifest is found only in its catalog's namespace, where a second one for a package is `<package>.<catalog>`.
The schemas are minimal, and refuse less than the real ones.
"""
