from skelight.cli import main

main()
