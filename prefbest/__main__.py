from prefbest.cli import main

main()
