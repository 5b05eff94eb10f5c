"""The function that runs each operation of `questions`."""

from graphmem.questions import schema
from graphmem.questions.asking import ask, glossary
from graphmem.space.access import Handlers, handler

HANDLERS: Handlers = [handler(schema.ASK, ask), handler(schema.GLOSSARY, glossary)]
