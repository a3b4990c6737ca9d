from xiaoman.cli.main import main

main()
