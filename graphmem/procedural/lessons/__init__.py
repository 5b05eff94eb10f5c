"""Reflection: lessons learned from an agent's runs, context for its prompts, and maintenance."""
