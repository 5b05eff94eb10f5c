"""An extractor whose texts spell out their facts, so that tests of storing depend on no model."""

import re

from graphmem.extractors import Extraction, FoundEntity, FoundFact


class Spelt:
    """Reads "Ana lives_in Berlin." A "not" before the relation ends the fact, and "boom" fails."""

    def __init__(self):
        self.given = []

    def extract(self, texts):
        self.given += texts
        if any("boom" in said.text for said in texts):
            raise RuntimeError("it went boom")
        return [self._read(said) for said in texts]

    def _read(self, said):
        facts = [
            FoundFact(
                subject=said.speaker if found[1] == "I" else found[1],
                relation=found[3],
                object=found[4],
                start=found.start(),
                end=found.end(),
                ended=bool(found[2]),
            )
            for found in re.finditer(r"([A-Z]\w*) (not )?([a-z_]+) (\w+)\.", said.text)
        ]
        return Extraction(
            entities=[FoundEntity(name=f.object) for f in facts if f.object.istitle()], facts=facts
        )
