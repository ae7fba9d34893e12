config:
  # For the commands' --stack. The program names its cluster itself.
  kubernetes:context: edge
  kubernetes:kubeconfig: kubeconfig.yaml
  library-forms:clusterId: <id of edge>
