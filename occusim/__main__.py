from occusim.cli.main import main

main()
