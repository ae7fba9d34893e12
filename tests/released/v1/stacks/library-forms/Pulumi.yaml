name: library-forms
runtime:
  name: python
  options:
    virtualenv: .venv
