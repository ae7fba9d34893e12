# The kubeconfig that `pulumi up` reads. A secret one that cannot be decrypted stops the script.
keys=$(pulumi config --stack "$stack" --json)
kubeconfig=
case $keys in *'"kubernetes:kubeconfig":'*) kubeconfig=$(pulumi config get --stack "$stack" kubernetes:kubeconfig) ;; esac
case $kubeconfig in "~/"*) kubeconfig=$HOME/${kubeconfig#"~/"} ;; esac
case :${kubeconfig:-${KUBECONFIG:-}} in *:[!/:]*)
  # Pulumi starts a relative path from the program's folder.
  { [ -f Pulumi.yaml ] && ! grep -q '^main:' Pulumi.yaml; } ||
    fail "the stack's kubeconfig is not an absolute path. Run this in the project's folder, or import with --kubeconfig." ;;
esac
# kubectl would print a kubeconfig's text that is given as its path.
[ -z "$kubeconfig" ] || [ -f "$kubeconfig" ] || fail "kubernetes:kubeconfig is not the path of a file."
