"""Traces: reading an agent's messages as tool calls, commands and their failures."""
