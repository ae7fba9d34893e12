from efa_stack import program

program.main()
