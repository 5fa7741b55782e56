"""Pure functions from labels and answers to figures. None makes a call."""
