config:
  kubernetes:context: sandbox
