"""Every declared operation is listed with a handler, and says what it needs."""

import importlib
import subprocess
import sys
from pathlib import Path
from typing import get_args

from pydantic import BaseModel, RootModel

import graphmem
from graphmem.backends.local import operations
from graphmem.core.operation import Embeds, Operation
from graphmem.core.records import RECORD_TYPES, Record

PACKAGE = Path(graphmem.__file__).parent


def test_every_declared_operation_has_a_handler_and_a_name_and_route_of_its_own():
    schemas = [
        importlib.import_module(".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts))
        for path in PACKAGE.rglob("schema.py")
    ]
    declared = {
        value for schema in schemas for value in vars(schema).values() if isinstance(value, Operation)
    }
    assert declared == set(operations())
    assert len({op.name for op in declared}) == len({(op.verb, op.path) for op in declared}) == len(declared)


def models_in(annotation):
    if isinstance(annotation, type) and issubclass(annotation, RootModel):
        return models_in(annotation.model_fields["root"].annotation)
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return [annotation]
    return [model for part in get_args(annotation) for model in models_in(part)]


def test_an_operation_that_takes_text_with_a_vector_has_it_embedded():
    takes_vectors = {
        op
        for op in operations()
        if any({"vector", "embedder"} <= model.model_fields.keys() for model in models_in(op.request))
    }
    assert takes_vectors
    assert [op.name for op in takes_vectors if op.embeds not in (Embeds.REQUEST, Embeds.FACT_QUERY)] == []


def test_every_tagged_record_is_a_listed_kind():
    classes = [Record]
    for kind in classes:
        classes += kind.__subclasses__()
    # msgspec tags a class with its own name unless it was given one.
    assert {kind for kind in classes if kind.__struct_config__.tag != kind.__name__} == set(
        RECORD_TYPES.values()
    )


def test_a_client_of_a_server_loads_no_handler_and_no_store(server_url):
    program = "import sys, graphmem; graphmem.open(sys.argv[1]).context('tea'); print(*sys.modules)"
    done = subprocess.run(
        [sys.executable, "-c", program, server_url], capture_output=True, text=True, check=True
    )
    engine = (
        "graphmem.engine.transactions",
        "graphmem.engine.store",
        "graphmem.engine.index",
        "neo4j",
        "sqlite3",
    )
    assert "graphmem.backends.http" in done.stdout.split()
    assert [name for name in done.stdout.split() if name.startswith(engine)] == []
