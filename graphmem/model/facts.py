"""Facts and the entity registry."""

from graphmem.model.base import Model
from graphmem.model.records import Node


class FactRecord(Node, tag="fact", kw_only=True):
    pass


class Fact(Model):
    fact_id: str

    @property
    def id(self) -> str:
        return self.fact_id
