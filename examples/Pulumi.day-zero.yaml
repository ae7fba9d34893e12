# A cluster that has neither NFD nor KMM: one `pulumi up` installs what is needed, and then enables EFA.
config:
  kubernetes:context: my-cluster
  efa-stack:prerequisites: {}
  efa-stack:efa:
    name: aws
