name: library
runtime:
  name: python
  options:
    virtualenv: .venv
