# The kubeconfig and context that `pulumi up` reads. A secret one that cannot be decrypted stops the script.
keys=$(pulumi config --stack "$stack" --json)
kubeconfig=
context=
case $keys in *'"kubernetes:kubeconfig":'*) kubeconfig=$(pulumi config get --stack "$stack" kubernetes:kubeconfig) ;; esac
case $kubeconfig in "~/"*) kubeconfig=$HOME/${kubeconfig#"~/"} ;; esac
[ -f "$kubeconfig" ] || case $kubeconfig in *'
'* | *'{'*)
  # A kubeconfig's text. Helm reads its kubeconfig more than once, so a pipe would not do. Only the user can read this.
  private=$(mktemp)
  trap 'rm -f "$private"' EXIT
  trap 'exit 1' HUP INT TERM
  printf '%s\n' "$kubeconfig" >"$private"
  kubeconfig=$private
  # kubectl's errors can quote the text.
  view() { "${KUBECTL:-kubectl}" --kubeconfig "$private" config view -o "jsonpath=$1" 2>/dev/null; }
  context=$(view '{.current-context}') || fail "${KUBECTL:-kubectl} cannot read the text in kubernetes:kubeconfig."
  [ -n "$context" ] || [ -n "$(view '{.contexts[1].name}')" ] || context=$(view '{.contexts[*].name}')
  case $keys in *'"kubernetes:context":'*) context= ;; esac ;;
esac
[ -n "$context" ] || context=$(pulumi config get --stack "$stack" kubernetes:context)
case :${kubeconfig:-${KUBECONFIG:-}} in *:[!/:]*)
  # Pulumi starts a relative path from the program's folder.
  { [ -f Pulumi.yaml ] && ! grep -q '^main:' Pulumi.yaml; } ||
    fail "the stack's kubeconfig is not an absolute path. Run this in the project's folder, or import with --kubeconfig." ;;
esac
# kubectl would print a kubeconfig's text that is given as its path.
[ -z "$kubeconfig" ] || [ -f "$kubeconfig" ] || fail "kubernetes:kubeconfig is not the path of a file."
