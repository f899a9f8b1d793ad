from nextmove.cli import main

main()
