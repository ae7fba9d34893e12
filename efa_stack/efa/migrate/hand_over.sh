k() { "${KUBECTL:-kubectl}" --context "$context" ${kubeconfig:+--kubeconfig "$kubeconfig"} "$@"; }
owner=$project/${stack##*/}/efa
operator=ocp-efa-operator-controller-manager

# 1. Check the names before anything changes.
plugin=$(k get daemonset "$name-efa-device-plugin" -n "$namespace" --ignore-not-found -o name)
[ -n "$plugin" ] || fail "$namespace has no DaemonSet $name-efa-device-plugin. Is that the operator's namespace?"

# 2. Stop the operator. OLM would bring its Deployment back, and the ClusterServiceVersion owns the plugin's account.
csv=$(k get deployment "$operator" -n "$namespace" --ignore-not-found \
  -o 'jsonpath={.metadata.ownerReferences[?(@.kind=="ClusterServiceVersion")].name}')
if [ -n "$csv" ]; then
  subscriptions=$(k get subscriptions.operators.coreos.com -n "$namespace" \
    -o 'jsonpath={.items[?(@.spec.name=="ocp-efa-operator")].metadata.name}')
  for subscription in $subscriptions; do
    k delete subscriptions.operators.coreos.com "$subscription" -n "$namespace"
  done
  k delete clusterserviceversions.operators.coreos.com "$csv" -n "$namespace" --cascade=orphan --ignore-not-found
fi
k delete deployment "$operator" -n "$namespace" --cascade=foreground --ignore-not-found
images=$(k get pods --all-namespaces -l control-plane=controller-manager -o 'jsonpath={..containers[*].image}')
case $images in *ocp-efa-operator*)
  fail "a pod of ocp-efa-operator still runs, and would delete the objects. Stop it, then run this again." ;;
esac

# 3. Cut each object from its owner and mark it. One that the operator never made is left to `pulumi up`.
mark() {
  found=$(k get "$@" --ignore-not-found -o name)
  [ -n "$found" ] || return 0
  k patch "$@" --type merge -p '{"metadata": {"ownerReferences": null}}'
  k annotate "$@" --overwrite "$mark=$owner"
}
# Make our field manager the only owner of the present fields, so that `pulumi up` removes those it does not declare.
# The finalizers stay out of it: they are KMM's.
hand_over() {
  mark "$@"
  [ -n "$found" ] || return 0
  fields=$(k patch "$@" --dry-run=client -o json --type merge \
    -p '{"metadata": {"finalizers": null, "resourceVersion": null, "managedFields": null}, "status": null}')
  entry=$(printf '%s' "$fields" | k apply --server-side --force-conflicts --field-manager "$manager" -f - \
    -o "jsonpath={.metadata.managedFields[?(@.manager==\"$manager\")]}")
  k patch "$@" --type merge -p "{\"metadata\": {\"managedFields\": [$entry]}}"
}
hand_over nodefeaturerules.nfd.openshift.io "$name" -n "$namespace"
hand_over configmap "$name-efa-kmm-dockerfile" -n "$kmm_namespace"
hand_over modules.kmm.sigs.x-k8s.io "$name-efa" -n "$kmm_namespace"
hand_over daemonset "$name-efa-device-plugin" -n "$namespace"
if [ "$has_scc" = true ]; then
  hand_over securitycontextconstraints.security.openshift.io "$name-$account"
fi
# The account keeps its fields, because OpenShift and administrators link pull secrets to it.
mark serviceaccount "$account" -n "$namespace"
if [ -n "$found" ]; then
  k label serviceaccount "$account" -n "$namespace" olm.managed- "operators.coreos.com/ocp-efa-operator.$namespace-"
fi

# 4. Delete the EfaDrivers: `pulumi up` refuses while there is one. Only the operator would lift their finalizer.
for driver in $drivers; do
  found=$(k get efadrivers.efa.fms.io "$driver" --ignore-not-found -o name)
  [ -n "$found" ] || continue
  k patch "$found" --type merge -p '{"metadata": {"finalizers": null}}'
  k delete "$found" --cascade=orphan --ignore-not-found
done
echo "The objects now belong to $owner. Run \`pulumi up\`."
