from efa_stack.packaged import provider

provider.main()
