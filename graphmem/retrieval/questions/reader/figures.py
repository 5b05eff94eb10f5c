"""Reads which figure a question wants of readings, or of a property of events."""

from math import inf, nextafter

from graphmem.core.errors import InvalidInput
from graphmem.core.records import Entity
from graphmem.core.units import converted, split_name
from graphmem.episodic.episodes.units import unit_of
from graphmem.episodic.history.kinds import quantity_of, table
from graphmem.episodic.history.readings import METERS, has_readings, meaning_of
from graphmem.retrieval.questions.declining import Declined
from graphmem.retrieval.questions.executor.scene import Scene
from graphmem.retrieval.questions.reader.clauses import time_fields
from graphmem.retrieval.questions.reader.composing import composed
from graphmem.retrieval.questions.reader.draft import Draft, bound_of
from graphmem.retrieval.questions.reader.heads import Head
from graphmem.retrieval.questions.reader.limits import SECONDS, Limit
from graphmem.retrieval.questions.reader.names import Names, key_of, words_of
from graphmem.retrieval.questions.reader.naming import names_of
from graphmem.retrieval.questions.reader.phrases import Phrase
from graphmem.retrieval.questions.reader.scope import read_anchor
from graphmem.retrieval.questions.reader.sensors import (
    naming_in,
    own_words,
    quantities_in,
    sensors_meant,
    the_only,
)
from graphmem.retrieval.questions.reader.slots import Fields, Slots
from graphmem.retrieval.questions.reader.tense import names_one, read_tense
from graphmem.retrieval.questions.schema import CALENDAR_KEYS, STATISTICS

_FIGURES = ("most", "least", "first", "last", "usual", *STATISTICS)
_OF_A_FIGURE = ("what", "how", "duration", "count", "reading", "state", "share")


def observed_query(scene: Scene, slots: Slots, head: Head) -> Fields:
    """Reads a question about what was observed: about readings if it names any, and otherwise about spans."""
    draft = _Readings(scene, slots, head)
    if draft.anchor and draft.anchor[0] == "same_day" and (limit := draft.anchor[1].take("limit")):
        clause, draft.anchor = draft.anchor[1], None
        sensor = the_only(sensors_meant(scene, clause, naming_in(clause), quantities_in(clause)))
        clause.take_all("light")
        clause.finish()
        draft.fields["on_days"] = {
            "name": names_of(scene, [sensor])[0],
            **_bound(limit, sensor.label, unit_of(sensor)),
        }
    measured = [p for p in slots.find("property") if getattr(slots.after(p, "tense"), "slot", "") != "limit"]
    is_measured = slots.has("quantity", "adjective", "unit")
    limits = [p for p in slots.find("limit") if p.value.unit not in (None, "seconds", "times", "days")]
    # "How much did I spend on lunch?" and "how much was it?" ask for money.
    is_spent = "on" in slots.prepositions and any(phrase.terms == ("spend",) for phrase in slots.left)
    is_price = (is_spent and head.want in ("what", "duration")) or (
        head.ask == "much" and slots.tense == "past"
    )
    is_price &= head.ask in ("much", "what") and not slots.said("noun") and is_spent == slots.said("self")
    if slots.find("name", "event") and (
        measured or is_measured or is_price or (limits and not slots.find("property"))
    ):
        return draft.of_property(measured, slots.find("limit") if measured else limits, is_price)
    names = [p for p in slots.phrases if p.value == "entity" and p.slot == "name"]
    is_sensor = any(all(has_readings(scene, e) for e in p.exact or p.things) for p in names)
    is_measured |= bool(limits) or (is_sensor and not slots.find("state") and head.want != "place")
    # In "was it above 5 outside?", only a reading can be so.
    is_measured |= any(p.value.unit is None for p in slots.find("limit")) and not slots.said("name", "event")
    # "How much has the dryer used?" names a meter by a part of its name.
    is_said = slots.has("state", "name") or slots.said("noun") or slots.said("tense", "been")
    is_measured |= head.ask == "much" and slots.has("part") and not is_said
    # "Which appliance used most?" is about energy, unlike "which was used most?".
    is_active = (head.want == "entity" and not names) or (head.want == "what" and draft.choice is not None)
    is_active &= slots.tense in (None, "did") and not slots.find("self", "i")
    is_measured |= is_active and any(phrase.terms == key_of("use") for phrase in slots.left)
    return draft.of_sensor() if is_measured else composed(draft)


class _Readings(Draft):
    def of_property(self, measured: list[Phrase], limits: list[Phrase], is_price: bool) -> Fields:
        """Reads "my average speed for runs", "how far did I run?" or "runs of over 8 km"."""
        slots, want = self.slots, self.want
        adjective = next((phrase.value for phrase in slots.find("adjective")), None)
        unit = slots.take("unit") or next((phrase.value.unit for phrase in limits), None)
        quantities = quantities_in(slots) or [q.key for q in table().quantities.values() if unit in q.units]
        names = [p.value for p in measured] or self._properties_of(quantities or ["monetary"] * is_price)
        if len(names) != 1:
            raise Declined("Which property is meant couldn't be told")
        if unit and not (measured or adjective or split_name(names[0])[1]):
            raise Declined(f"The unit of the {names[0]} is not recorded")
        slots.remove(*measured, *slots.find("light", "report"))
        if limits:
            limit = slots.take("limit")
            bound = _bound(
                limit._replace(op=limit.op or (">=" if want == "whether" else "==")),
                names[0],
                split_name(names[0])[1],
            )
            if want != "whether" or not self.periods or slots.find("quantifier"):
                self.fields["where"] = [{"name": names[0], **bound}]
                return composed(self)
            self.want = "reading"
            return composed(self) | {"property": names[0], "pick": "total", "test": bound}
        if self.choice and adjective and adjective[2] == "more":
            slots.add("compare", "more" if adjective[1] == "most" else "less")
            way = "total" if table().quantities[quantities[0]].adds_up else "mean"
            return composed(self) | {"property": names[0], "by": "reading", "figure": way}
        if names[0] in self._properties_of(["distance"]) or any(phrase.prep == "by" for phrase in measured):
            for pick in slots.take_all("pick", "longest", "shortest"):
                slots.add("pick", "most" if pick.value == "longest" else "least")
        last = slots.find("pick", "first", "last")
        figure = slots.take("pick", "most", "least", "usual", *STATISTICS)
        figure = figure or (adjective[1] if adjective and adjective[2] == "most" else None)
        is_one = (last and not slots.has("number")) or (names_one(slots) and not self.periods)
        is_summed = self.head.ask in ("how", "much", "many") and not is_one
        if figure == "usual" or (is_summed and not (figure or self.periods) and slots.tense == "does"):
            figure = "mean"
        figure = figure or ("total" if slots.take("total") or is_summed else None)
        is_ranked = want in ("time", *CALENDAR_KEYS) and figure in ("most", "least")
        if not (is_ranked or want in (*_OF_A_FIGURE, "property")):
            raise Declined(f"That can't be asked of the {names[0]}")
        self.want = "reading" if figure else "property"
        if not figure:
            slots.add("property", names[0])
        elif last and not slots.find("number"):
            slots.add("number", 1)
        fields = composed(self) | {"property": names[0], "unit": unit} | ({"pick": figure} if figure else {})
        return fields | ({"want": want, "by": "reading"} if is_ranked else {})

    def of_sensor(self) -> Fields:
        slots, scene = self.slots, self.scene
        _, way, degree = next((phrase.value for phrase in slots.find("adjective")), [None] * 3)
        self.fields["unit"], quantities = (
            next((p.value for p in slots.find("unit")), None),
            quantities_in(slots),
        )
        slots.take_all("light", "do", "spend", "report")
        if degree or slots.has("limit") or slots.find("pick", "most", "least"):
            # To fall below 5 is to be there, but to fall by more than 5 is not.
            is_by = any(p.prep == "by" or "than" in p.words or not p.value.op for p in slots.find("limit"))
            slots.take_all("verb", "go", "arrive", "start", *(() if is_by else ("rise", "fall")))
        slots.remove(*slots.find("verb", "use"), *(p for p in slots.find("self") if p.words in ("he", "she")))
        slots.take_all("noun", "reading", "length", *([] if self.want == "time" else ["time"]))
        naming = naming_in(slots)
        asked = next((phrase for phrase in slots.phrases if phrase.slot == "ask"), None)
        if self.want == "what" and asked and getattr(slots.after(asked, "tense"), "value", "") == "use":
            # "What is using the most power?"
            self.want = "entity" if slots.find("pick", "most", "least") else self.want
        if self.want in ("entity", "place") and not self.choice:
            return self._ranked(
                sensors_meant(scene, slots, naming, quantities, are_many=True), way, degree, quantities
            )
        sensors = []
        for part in self.choice.parts if self.choice else [[]]:
            periods = self.periods + [phrase for phrase in part if phrase.slot == "period"]
            sensors.append(
                the_only(
                    sensors_meant(scene, slots, naming + [p for p in part if p.slot != "period"], quantities)
                )
            )
            option = {"entities": names_of(scene, sensors[-1:])} | time_fields(scene, periods)
            self.fields.setdefault("options", []).append(option)
        if len(set(map(id, sensors))) == 1:
            for option in self.fields["options"]:
                self.fields["entities"] = option.pop("entities")
        if not self.choice:
            self.fields |= self.fields.pop("options")[0]
        read_anchor(self)
        self.sensor = sensor = sensors[0]
        is_energy = "energy" in quantities and getattr(quantity_of(sensor), "key", "") == "power"
        meaning = meaning_of(scene, sensor)
        self.adds_up = is_energy or meaning.state_class in (*METERS, "amount")
        is_total = (
            slots.take("total")
            or is_energy
            or (slots.said("verb", "use") and getattr(quantity_of(sensor), "adds_up", True))
        )
        is_drawn = self.adds_up or getattr(quantity_of(sensor), "key", "power") == "power"
        is_used = slots.said("verb", "use") and slots.said("self", "i") and self.has("since")
        if (self.want == "share" and self.adds_up) or (is_used and not is_drawn):
            raise Declined(f"That can't be worked out from the readings of {sensor.label}")
        self.figure = (
            "total"
            if is_total
            or (
                self.head.ask in ("much", "many")
                and (self.has("since", "until") or (self.adds_up and slots.said("self", "i")))
                and (self.adds_up or meaning.state_class is None)
            )
            else None
        )
        if self.choice:
            self._compared(way, degree)
        elif slots.find("limit"):
            self._limited(way)
        elif trend := slots.take("verb", "rise", "fall", "change"):
            self._changed(trend)
        else:
            self._figure(way, degree)
        return self.fields | {"want": self.want}

    def _changed(self, trend: str) -> None:
        """Reads "how much did the battery drop?" and "has my weight gone down?"."""
        is_tested = self.want == "whether" and trend != "change" and not self.adds_up
        if not (is_tested or self.head.ask in ("much", "many")):
            raise Declined("That can't be asked of readings")
        self.want, self.fields["pick"] = "reading", "increase"
        self.fields["test"] = {"op": ">" if trend == "rise" else "<", "value": 0} if is_tested else None

    def _figure(self, way: str | None, degree: str | None) -> None:
        slots, fields, want = self.slots, self.fields, self.want
        pick = slots.take("pick", *_FIGURES) or (way if degree == "most" else None)
        pick, per = (
            "mean" if pick == "usual" else pick,
            slots.take("per") or slots.take("each", "day", "week", "month", "year"),
        )
        if want in ("time", *CALENDAR_KEYS) and pick in ("most", "least"):
            self.want = "day" if want == "time" and self.adds_up else want
            fields |= {
                "by": "reading",
                "pick": pick,
                "figure": self.figure or slots.take("pick", "mean"),
                "nth": slots.take("ordinal"),
            }
            return
        if want not in _OF_A_FIGURE or degree == "more":
            raise Declined("That can't be asked of readings")
        if want == "duration" and self.head.ask == "duration":
            fields["seconds"] = _seconds_in(self.sensor.label, unit_of(self.sensor))
        # "How cold did it get?" and "today's low" ask for an extreme, unlike "how cold is it?".
        is_moment = self.anchor or self.has("at") or len(set(fields.get("hours", ()))) == 1
        is_now = self.head.ask == "how" and slots.tense in ("present", None)
        if degree == "plain" and not (pick or is_moment or is_now or self.adds_up):
            pick = way
        elif degree == "plain" and pick == "mean" and slots.said("light", "spend"):
            # How cold it usually gets is the mean of each day's lowest.
            per, self.figure = per or "day", way
        per = per or ("day" if self.figure and slots.tense == "does" and not self.periods else None)
        is_meter = meaning_of(self.scene, self.sensor).state_class in METERS and not slots.said(
            "noun", "reading"
        )
        if per or (pick in ("most", "least", *STATISTICS) and (is_meter or self.figure)):
            fields |= {
                "per": per or "day",
                "figure": self.figure,
                "pick": pick or ("each" if slots.said("each") else "mean"),
            }
        else:
            is_counted = self.figure and meaning_of(self.scene, self.sensor).state_class in METERS
            fields["pick"] = pick or ("increase" if is_counted else self.figure)
        self.want = "reading"
        self._at_a_moment()

    def _compared(self, way: str | None, degree: str | None) -> None:
        assert self.choice is not None
        slots, fields = self.slots, self.fields
        pick = _end_meant(slots, way, degree)
        fields |= {"by": "reading", "figure": self.figure or slots.take("pick", "mean")}
        if self.choice.link in ("than", "versus") or self.want == "difference":
            fields["options"] = fields["options"][:: -1 if pick == "least" else 1]
            fields |= {"test": {"op": ">", "value": 0}} if self.want == "whether" and pick else {}
            self.want = "difference" if pick or self.want != "whether" else "?"
        elif pick:
            self.want, fields["pick"] = "which", pick
        else:
            raise Declined("Readings can be asked of one sensor and period at a time, or compared")
        self._at_a_moment()

    def _limited(self, way: str | None) -> None:
        """Reads "above 25" as a test of a figure, of each day, or as the times when it held."""
        slots, fields = self.slots, self.fields
        limit = slots.take("limit")
        op = {"most": ">", "least": "<"}.get(way or "") if limit.op == "than" else limit.op
        op = (">=" if self.adds_up else None) if op == "reach" else op
        bound = _bound(limit._replace(op=op), self.sensor.label, unit_of(self.sensor))
        figure = self.figure or slots.take("pick", "mean", "most", "least")
        if self.want in CALENDAR_KEYS:
            fields |= {"by": "reading", "having": bound, "figure": figure}
        elif self.want == "whether" and (figure or self.adds_up):
            self.want, self.fields = "reading", fields | {"pick": figure, "test": bound}
            self._at_a_moment()
        elif (
            bound["op"] != "=="
            and not figure
            and self.want in ("whether", "duration", "count", "time", "share", "elapsed")
        ):
            is_above = ">" in bound["op"]
            level = (
                nextafter(bound["value"], -inf if is_above else inf) if "=" in bound["op"] else bound["value"]
            )
            fields |= {
                "above" if is_above else "below": level,
                "pick": slots.take("pick", "first", "last", "longest"),
                "throughout": bool(slots.take("manner", "whole")),
            }
            read_tense(self)
        else:
            raise Declined("What the number limits couldn't be told")

    def _ranked(
        self, sensors: list[Entity], way: str | None, degree: str | None, quantities: list[str]
    ) -> Fields:
        """Reads "which room is warmest?" and "which appliance used most?".

        The household's own meter is no candidate.
        """
        slots, names = self.slots, self.scene.snapshot.view(Names)
        pick, limit = _end_meant(slots, way, degree), slots.take("limit")
        sensors = [
            each for each in sensors if own_words(names, each) and (self.want == "entity" or each.place >= 0)
        ]
        if not sensors or not (pick or limit):
            raise Declined("What the readings are to be ranked by couldn't be told")
        is_total = (
            slots.take("total")
            or "energy" in quantities
            or (slots.said("verb", "use") and slots.tense != "present")
        )
        self.fields |= {
            "by": "reading",
            "pick": pick,
            "entities": names_of(self.scene, sensors),
            "figure": "total" if is_total else None,
        }
        self.fields |= time_fields(self.scene, self.periods) | {
            "having": limit and _bound(limit, sensors[0].label, unit_of(sensors[0]))
        }
        self._at_a_moment()
        return self.fields | {"want": self.want}

    def _at_a_moment(self) -> None:
        want, self.want, self.choice = self.want, "state", None
        is_figure = self.fields.get("figure") or (self.fields.get("pick") and want == "reading")
        pick = self.fields.pop("pick", None)
        if not is_figure or self.slots.find("manner", "now"):
            read_tense(self)
        self.slots.take("manner", "ever")
        self.want, self.fields["pick"] = want, pick

    def _properties_of(self, quantities: list[str]) -> list[str]:
        """Returns the properties of the named events that are one of the quantities."""
        keys = [key_of(name) for key in quantities for name in table().quantities[key].names]
        tracks = (
            self.scene.steps.event(event.seq)
            for phrase in self.slots.find("name", "event")
            for event in phrase.things
        )
        steps = (step for track in tracks for step in self.scene.steps.steps(track.steps[-20:]))
        names = {name for step in steps for name in step.properties or ()}
        return sorted(name for name in names if any(set(key) <= set(key_of(name)) for key in keys))


def _end_meant(slots: Slots, way: str | None, degree: str | None) -> str | None:
    """Takes the word that says which end of a ranking is meant, and returns "most" or "least"."""
    compare = {"more": "most", "less": "least"}.get(slots.take("compare", "more", "less"))
    return slots.take("pick", "most", "least") or (way if degree != "plain" else None) or compare


def _seconds_in(label: str, unit: str | None) -> float:
    """Returns how many seconds one of a sensor's units is, for a sensor such as "sleep minutes"."""
    unit = (unit or words_of(label)[-1]).removesuffix("s") or "second"
    if unit not in SECONDS:
        raise Declined(f"The readings of {label} are not known to be lengths of time")
    return SECONDS[unit]


def _bound(limit: Limit, label: str, unit: str | None) -> Fields:
    """Returns a limit in the unit of a sensor or property."""
    value = limit.value
    if limit.unit in ("times", "days") or limit.op is None:
        raise Declined("What the number limits couldn't be told")
    try:
        value = (
            value / _seconds_in(label, unit)
            if limit.unit == "seconds"
            else converted(value, limit.unit, unit)
            if unit and limit.unit not in (None, "degrees")
            else value
        )
    except InvalidInput as error:
        raise Declined(f"The readings of {label} are in {unit}, and {error}") from None
    return bound_of(limit._replace(value=value))
