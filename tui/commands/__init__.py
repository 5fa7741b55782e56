"""One module for each subcommand. None imports Textual until it opens the workbench."""
