"""The function that runs each operation of `questions`."""

from graphmem.engine.transactions.access import Handlers, handler
from graphmem.retrieval.questions import schema
from graphmem.retrieval.questions.asking import ask, glossary

HANDLERS: Handlers = [handler(schema.ASK, ask), handler(schema.GLOSSARY, glossary)]
