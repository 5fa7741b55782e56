"""All that faces a terminal: the workbench and the commands."""
