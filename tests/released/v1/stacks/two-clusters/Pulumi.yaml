name: two-clusters
description: A program of your own that uses efa-stack as a library. Install efa-stack into .venv first.
runtime:
  name: python
  options:
    virtualenv: .venv
