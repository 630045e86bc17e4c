"""The command line. Modules import the library inside their commands, to keep --help quick."""
