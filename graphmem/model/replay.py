"""Experiences."""

from graphmem.model.records import Node


class ExperienceRecord(Node, tag="experience", kw_only=True):
    pass
