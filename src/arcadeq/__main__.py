from arcadeq.cli.main import main

main()
