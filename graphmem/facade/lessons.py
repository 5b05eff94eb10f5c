"""Lessons, context and maintenance."""

from graphmem.facade.handle import Handle


class LessonMethods(Handle):
    pass
