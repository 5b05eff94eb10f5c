"""An integration for the live test, which calls a tool as an agent with a language model would."""
