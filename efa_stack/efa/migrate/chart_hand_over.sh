k() { "${KUBECTL:-kubectl}" --context "$context" ${kubeconfig:+--kubeconfig "$kubeconfig"} -n "$namespace" "$@"; }
h() { "${HELM:-helm}" --kube-context "$context" ${kubeconfig:+--kubeconfig "$kubeconfig"} -n "$namespace" "$@"; }
owner=$project/${stack##*/}/efa
# A ConfigMap that holds their DaemonSet as it was, for a second try and for the way back.
note=$ours-before

of() { k get daemonset "$1" --ignore-not-found -o "jsonpath=$2"; }
noted() { k get configmap "$note" --ignore-not-found -o "jsonpath={.data.$1}"; }
# A line for each DaemonSet: its name, its mark and its containers.
listing() {
  k get daemonsets -o 'jsonpath={range .items[*]}{.metadata.name} {.metadata.annotations.efa-stack/owner} '\
'{.spec.template.spec.containers[*].name}{" \n"}{end}'
}
# With `rollout` or `pools`, the stack's plugin runs in DaemonSets of other names, whose pods ours would not adopt.
find_revisions() {
  listed=$(listing)
  revisions=$(printf '%s\n' "$listed" | sed -n -e "/^$ours /d" -e 's|^\([^ ]*\) [^ ]*/efa .*|\1|p' | paste -s -d ' ' -)
}
recall() {
  before=$(noted name)
  [ -z "$before" ] || [ "${theirs:=$before}" = "$before" ] ||
    fail "ConfigMap $note is from a hand-over of $before, and this one is of $theirs. A stack takes one plugin." \
      "Use the first one's script, or delete the ConfigMap if that plugin is gone for good."
}
edited() { printf '%s' "$1" | k patch --local -f - --type "$2" -p "$3" -o json; }
put() {
  manifest=$1
  shift
  printf '%s' "$manifest" | k apply --server-side -f - "$@"
}

# A DaemonSet adopts the pods without an owner that its selector matches, and starts none on their nodes.
# So the old one must have let go of them all before the new one exists. The pods run throughout.
swap() {
  put "$2" --field-manager "$3" --dry-run=server >/dev/null
  # Between the two writes, a node that joins gets no pod.
  trap '' HUP INT TERM
  k delete daemonset "$1" --cascade=orphan --ignore-not-found
  # The controller follows pods and DaemonSets by two watches. This is a guess at how far the first may lag.
  sleep 2
  put "$2" --field-manager "$3"
  trap 'exit 1' HUP INT TERM
}

check_theirs() {
  running=$(of "$theirs" "{.spec.template.spec.containers[?(@.name==\"$container\")].image}")
  [ "$running" = "$image" ] ||
    fail "$theirs runs $running, and the config has $image. Import again from the cluster, with no file."
  keeper=$(of "$theirs" '{.metadata.ownerReferences[*].kind}{.metadata.annotations.argocd\.argoproj\.io/tracking-id}')
  keeper=$keeper$(of "$theirs" '{.metadata.labels.argocd\.argoproj\.io/instance}')
  keeper=$keeper$(of "$theirs" '{.metadata.labels.helm\.toolkit\.fluxcd\.io/name}')
  keeper=$keeper$(of "$theirs" '{.metadata.labels.kustomize\.toolkit\.fluxcd\.io/name}')
  [ -z "$keeper" ] || fail "$theirs has an owner, or a mark of Argo CD or Flux ($keeper), which would bring it back" \
    "as a second plugin. Take it out of that tool without deleting it, remove the mark, and run this again."
}

take() {
  find_revisions
  [ -z "$revisions" ] || fail "a stack's plugin runs in $revisions already, and a hand-over would start a second."
  if [ -z "$theirs" ]; then
    theirs=$(printf '%s\n' "$listed" | sed -n "s/^\([^ ]*\) \( [^ ]*\)* $container .*/\1/p")
    case $theirs in *[!a-z0-9.-]*) fail "$namespace has AWS's plugin more than once. Import again with --name." ;; esac
  fi
  recall
  [ -n "$theirs" ] || fail "$namespace has no DaemonSet of AWS's plugin. Import again with --namespace."
  has_theirs=$(of "$theirs" '{.metadata.uid}')
  has_ours=$(of "$ours" '{.metadata.uid}')
  if [ -n "$has_theirs" ]; then
    [ -z "$has_ours" ] || fail "DaemonSets $theirs and $ours both exist. If the first has come back after a" \
      "hand-over, delete it. Otherwise the stack has a plugin already, and cannot take over another."
    check_theirs
    release=$(of "$theirs" '{.metadata.annotations.meta\.helm\.sh/release-name}')
    saved=$(k patch daemonset "$theirs" --dry-run=client -o json --type merge -p '{"status": null, "metadata": {
      "uid": null, "resourceVersion": null, "generation": null, "managedFields": null, "finalizers": null,
      "creationTimestamp": null, "deletionTimestamp": null, "deletionGracePeriodSeconds": null}}')
    kept=$(k create configmap "$note" --dry-run=client -o json \
      --from-literal "name=$theirs" --from-literal "release=$release" --from-literal "daemonSet=$saved")
    put "$kept" --field-manager "$manager"
  fi
  saved=$(noted daemonSet)
  [ -n "$saved" ] || fail "$namespace has no DaemonSet $theirs. Import again from the cluster, with no file."
  if [ -z "$has_ours" ]; then
    # The controller takes a pod for current if its label has this number. Counted from 1 again, the number could
    # reach that of the old pods, and `pulumi up` would not replace them (pkg/controller/daemon/util, IsPodUpdated).
    counter=/metadata/annotations/deprecated.daemonset.template.generation
    copy=$(edited "$saved" json "[
      {\"op\": \"move\", \"from\": \"$counter\", \"path\": \"/counter\"},
      {\"op\": \"replace\", \"path\": \"/metadata\", \"value\": {\"name\": \"$ours\", \"annotations\": {}}},
      {\"op\": \"move\", \"from\": \"/counter\", \"path\": \"$counter\"},
      {\"op\": \"replace\", \"path\": \"/spec/updateStrategy\", \"value\": {\"type\": \"OnDelete\"}}]")
    copy=$(printf '%s' "$copy" | k annotate --local -f - -o json "$mark=$owner")
    # As our field manager, so that `pulumi up` removes the fields that it does not declare.
    swap "$theirs" "$copy" "$manager"
  fi
  holder=$(of "$ours" '{.metadata.annotations.efa-stack/owner}')
  [ "$holder" = "$owner" ] || fail "$ours belongs to ${holder:-no stack}, and this script is for $owner." \
    "If the pods went to the wrong stack, run \`sh $0 back\` and then this again."
  leaving=$(of "$ours" '{.metadata.deletionTimestamp}')
  [ -z "$leaving" ] || fail "$ours is still letting go of its pods. Run this again when it has gone."
  echo "The plugin's pods now belong to $owner. Run \`pulumi up\` twice, and then \`sh $0 finish\`."
}

finish() {
  recall
  [ -n "$before" ] || fail "nothing has been handed over. Run \`sh $0\` first."
  written=$(of "$ours" '{.spec.template.metadata.annotations.efa-stack/template}')
  find_revisions
  [ -n "$written$revisions" ] || fail "the pods are not the stack's own yet. Run \`pulumi up --refresh\`."
  release=$(noted release)
  if [ -z "$release" ]; then
    echo "Done. No Helm release held $theirs: keep whatever made it from making it again."
    return
  fi
  installed=$(h list --short --deployed --failed --pending --uninstalling)
  if printf '%s\n' "$installed" | grep -Fqx -e "$release"; then
    manifest=$(h get manifest "$release")
    held=$(printf '%s\n' "$manifest" | k annotate --local -f - -o name "$mark-")
    if ! printf '%s\n' "$held" | grep -Fqx "daemonset.apps/$theirs"; then
      echo "Done. Release $release no longer holds $theirs, and stays."
      return
    fi
    [ "$held" = "daemonset.apps/$theirs" ] ||
      fail "release $release holds more than the plugin, and uninstalling it would delete all that." \
        "Switch the plugin off in its values and upgrade it instead. That completes the hand-over."
    h uninstall "$release"
  fi
  echo "Done. Release $release is gone: keep whatever installed it from installing it again."
}

back() {
  recall
  [ -n "$before" ] || fail "$namespace has no ConfigMap $note, so there is nothing to go back to."
  find_revisions
  [ -z "$revisions" ] || fail "the stack's plugin runs in $revisions, whose pods $theirs cannot adopt. Switch EFA off" \
    "in the stack or destroy it, and then run this again. The nodes have no plugin in between."
  saved=$(noted daemonSet)
  has_theirs=$(of "$theirs" '{.metadata.uid}')
  leaving=$(of "$theirs" '{.metadata.deletionTimestamp}')
  [ -z "$leaving" ] || fail "$theirs is still letting go of its pods. Run this again when it has gone."
  if [ -n "$has_theirs" ]; then
    k delete daemonset "$ours" --ignore-not-found
  else
    # As Helm's field manager, or Helm 4 would meet conflicts at the next upgrade.
    swap "$ours" "$saved" helm
  fi
  k delete configmap "$note"
  echo "$theirs has the plugin's pods again. \`pulumi destroy\` removes what the stack has made."
  echo "If the stack has \`protect\`, run \`pulumi state unprotect --all\` before that."
}

case ${1:-take} in
  take | finish | back) "${1:-take}" ;;
  *) fail "$1 is not a step. Give none, finish or back." ;;
esac
