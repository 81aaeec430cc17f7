"""One file to a command. Each has a function `command` and imports what is slow inside it."""
