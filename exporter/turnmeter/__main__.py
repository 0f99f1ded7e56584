from turnmeter.cli import main

main()
