from ner_cli.cli import main

main()
