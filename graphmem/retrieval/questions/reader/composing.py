"""Composing a query about what was observed, from its head, its subject and the words that choose."""

from graphmem.retrieval.questions.declining import Declined
from graphmem.retrieval.questions.reader.checks import check
from graphmem.retrieval.questions.reader.draft import SUBJECTS, TIME_FIELDS, QueryDraft
from graphmem.retrieval.questions.reader.grounding import Fields
from graphmem.retrieval.questions.reader.heads import NOUNS
from graphmem.retrieval.questions.reader.subjects import verbs_of
from graphmem.retrieval.questions.reader.tense import apply_tense
from graphmem.retrieval.questions.reader.tokens import use
from graphmem.retrieval.questions.reader.vocabulary import Tag
from graphmem.retrieval.questions.schema import KEYS

_PER = {Tag.PER_DAY: "day", Tag.PER_WEEK: "week", Tag.PER_MONTH: "month", Tag.PER_HOUR: "hour"}
_PICKS = {Tag.FIRST: "first", Tag.LAST: "last", Tag.MOST: "most", Tag.MAJORITY: "most", Tag.LEAST: "least"}
_PICKS |= {Tag.LONGEST: "longest", Tag.SHORTEST: "shortest", Tag.EARLIEST: "earliest", Tag.LATEST: "latest"}
_PICKS |= {Tag.IN_ORDER: "in_order", Tag.MORE: "most", Tag.LESS: "least"}


class Composer(QueryDraft):
    def query(self) -> Fields:
        self._want()
        self._verbs()
        self._comparison()
        self._limit()
        self._rate()
        self._pick()
        self._negation()
        apply_tense(self)
        check(self)
        return self.fields | {"want": self.want}

    def _want(self) -> None:
        tokens, want = self.tokens, self.want
        is_doing = (
            tokens.has(Tag.DOING, Tag.HAPPEN)
            or (tokens.has(Tag.SPEND) and tokens.has(Tag.TIME, Tag.LENGTH, *_PICKS))
            or any(
                token.tag == Tag.DO
                and tokens.previous(token, Tag.NOT, *_PICKS, Tag.USUALLY, Tag.AT).tag in (Tag.SELF, Tag.NAME)
                for token in tokens.tokens
            )
        )
        is_compared = "options" in self.fields and self.joined_by != Tag.AND
        if want == "much":
            want = "duration"
        elif want in ("what", "entity") and is_doing and not (want == "entity" and self.names("entities")):
            want = "event"
        elif self.head.token.words == "find" and self.fields.keys() == {"entities"}:
            want, self.fields["at"] = "place", self.now
        elif want == "what" and not is_compared:
            is_held = tokens.has(Tag.USE, Tag.MOVE, Tag.SEE, Tag.PUT) or self.names("state")
            is_held |= (
                self.names("locations")
                and not tokens.has(Tag.SELF)
                and tokens.has(Tag.IS, Tag.WAS, Tag.HOLD, Tag.ANY)
            )
            if not is_held or self.names("events") or (self.entities and len(self.entities) < 2):
                raise Declined("What kind of answer is wanted couldn't be told")
            want = "entity"
        elif (
            self.head.token.tag == Tag.WHEN and tokens.find(Tag.MOST, Tag.LEAST) and self.days_asked > 1
        ) or (want == "weekday" and self.days_asked <= 7):
            want = "day"
        if want == "entity":
            tokens.take(Tag.HOLD)
        self.want = want
        self.fields |= {"count": True} if self.head.counts else {}

    def _verbs(self) -> None:
        tokens, fields = self.tokens, self.fields
        is_timing = self.want in ("time", "elapsed", "hour", "part_of_day") or tokens.has(
            Tag.EARLIEST, Tag.LATEST
        )
        is_timing |= self.want in ("whether", "day") and "hours" in fields
        if self.want == "place" and self.entities and not self.names("locations"):
            # "Where did I leave the keys?"
            if tokens.take(Tag.PUT, Tag.LEAVE) and not self.has_time and not tokens.has(Tag.USUALLY):
                fields["at"] = self.now
        elif self.want == "entity":
            tokens.take(Tag.PUT)
        fields |= verbs_of(self.scene, tokens, fields, self.entities, is_timing=is_timing)
        if self.names("state") and self.says("opened") and self.want != "duration" and not tokens.has(Tag.IS):
            # A door that stood open all day was not opened that day.
            fields.setdefault("edge", "start")
        is_arrival = tokens.has(Tag.GO) and self.names("locations") and not self.names("events")
        if is_arrival and self.want in ("time", "count") and not self.entities and not self.says("been to"):
            fields.setdefault("edge", "start")
        if self.want == "state" or (
            self.want == "duration" and fields.get("edge") == "start" and self.names("state")
        ):
            fields.pop("edge", None)
        is_of_events = tokens.has(Tag.EVENT, Tag.HAPPEN) or (tokens.has(Tag.ANY) and tokens.has(Tag.DOING))
        if is_of_events and not self.names("events") and not self.names("state") and self.want != "event":
            fields.setdefault("of", "events")
        if (
            self.want in ("entity", "person")
            and tokens.has(Tag.USE)
            and not self.scene.is_eventful(self.scene.history.all)
        ):
            fields.setdefault("state", "on")

    def _comparison(self) -> None:
        tokens, fields = self.tokens, self.fields
        if "options" not in fields:
            return
        sides = tokens.take(Tag.MORE, Tag.LESS)
        is_longer = self.head.token.words == "how much longer"
        if self.want == "difference" or (self.want in ("duration", "count") and (sides or is_longer)):
            fields |= (
                {"by": "count"}
                if self.want == "count"
                else self._by(default="time" if self.want == "duration" else None)
            )
            if sides and sides[0].tag == Tag.LESS:
                fields["options"].reverse()
            self.want = "difference"
        elif self.joined_by == Tag.THAN:
            if self.want != "whether" or len(sides) != 1:
                raise Declined("What is compared couldn't be told")
            fields |= self._by() | {"test": {"op": ">" if sides[0].tag == Tag.MORE else "<", "value": 0}}
            self.want = "difference"
        elif sides or (
            self.joined_by == Tag.OR and self.want in ("whether", "what", *KEYS) and self._is_choice()
        ):
            picks = {_PICKS[token.tag] for token in [*sides, *tokens.take(*_PICKS)]}
            picks = {{"longest": "most", "shortest": "least"}.get(pick, pick) for pick in picks}
            if len(picks) > 1:
                raise Declined("What is compared couldn't be told")
            fields |= {"pick": picks.pop()} | self._by() if picks else {}
            self.want = "which"
        elif self.joined_by == Tag.AND and self.want in ("whether", *KEYS):
            is_of_times = all(set(option) <= set(TIME_FIELDS) for option in fields["options"])
            if self.want in ("whether", "day") or tokens.has(Tag.BOTH):
                fields["pick"] = "every"
            elif not is_of_times:
                raise Declined("Whether “and” means both or either couldn't be told; say “both” or “or”")
        elif (
            self.want == "whether"
            and not tokens.has(Tag.EVER, Tag.ANY)
            and "either" not in [t.words for t in tokens.tokens]
        ):
            # "Was the door open or closed?"
            self.want = (
                "which" if "at" in fields or any("state" in o for o in fields["options"]) else self.want
            )

    def _is_choice(self) -> bool:
        """Whether a pick chooses among the options, as against "on which day did I walk or run most"."""
        own = {"day": "since", "weekday": "since", "part_of_day": "hours"}.get(self.want) or SUBJECTS.get(
            self.want
        )
        is_of_want = own is None or any(own in option for option in self.fields["options"])
        return is_of_want and bool(self.tokens.find(*_PICKS))

    def _by(self, default: str | None = None) -> Fields:
        tokens = self.tokens
        is_counted = tokens.take(Tag.OFTEN, Tag.TIMES, Tag.HOW_MANY, Tag.HOW_OFTEN)
        is_timed = any(t.tag in (Tag.TIME, Tag.LENGTH) and t is not self.head.token for t in tokens.tokens)
        is_timed |= tokens.has(Tag.LONGEST, Tag.SHORTEST) or any(
            t.words in ("longer", "shorter") for t in tokens.tokens
        )
        is_use = tokens.has(Tag.USE, Tag.MOVE, Tag.SEE) or any(t.terms == ("visit",) for t in tokens.tokens)
        is_use |= (
            any(t.words in ("fewer", "fewest", "busiest") for t in tokens.tokens) or "edge" in self.fields
        )
        by = "count" if is_counted else "time" if is_timed else "count" if is_use else default
        return {"by": by} if by else {}

    def _limit(self) -> None:
        tokens, fields = self.tokens, self.fields
        for token in tokens.take(Tag.LIMIT):
            op, value, unit = token.value
            limit, noun = {"op": op, "value": value}, tokens.next(token)
            is_daily = tokens.has(Tag.EVERY_DAY, Tag.EACH_DAY, Tag.PER_DAY) and not tokens.has(Tag.AVERAGE)
            if not unit and noun.tag == Tag.NAME and noun.things[0].kind == "event":
                unit = "times"
            by = {"seconds": "time", "times": "count"}.get(unit)
            if self.want == "whether" and by and (is_daily or (tokens.has(Tag.SESSION) and by == "time")):
                fields |= {"having": limit, "by": by}
            elif self.want == "whether" and by and tokens.find(Tag.DAY) and not self.has_one_day:
                # "Was there a day when I walked for an hour?"
                self.want, fields["count"] = "day", True
                fields |= {"having": limit, "by": by, "test": {"op": ">=", "value": 1}}
            elif self.want == "whether" and (by or unit == "percent"):
                self.want, fields["test"] = (
                    {"time": "duration", "count": "count"}.get(by or "", "share"),
                    limit,
                )
            elif self.want == "whether" and (unit == "days" or NOUNS.get(noun.tag) in KEYS):
                self.want = "day" if unit == "days" else NOUNS[noun.tag]
                use(*[noun] * (unit != "days"))
                fields |= {"count": True, "test": limit}
            elif self.want == "duration" and unit == "days" and "having" not in fields and "test" in fields:
                self.want = "day"
                fields |= {"having": fields["test"], "by": "time", "count": True, "test": limit}
            elif (
                by
                and "having" not in fields
                and (self.want in KEYS or (self.want in ("count", "time") and by == "time"))
            ):
                fields |= {"having": limit} | ({"by": by} if self.want in KEYS else {})
            else:
                raise Declined(f"“{token.words}” couldn't be fitted into the question")

    def _rate(self) -> None:
        """Averages, and what is asked of every day."""
        tokens, fields = self.tokens, self.fields
        every = [t for t in tokens.find(Tag.EVERY) if tokens.next(t).tag == Tag.PERIOD]
        if self.want in ("count", "duration"):
            each, per = tokens.take(Tag.EACH_DAY), [_PER[token.tag] for token in tokens.take(*_PER)]
            daily, is_mean = tokens.take(Tag.EVERY_DAY) or every, tokens.take(Tag.AVERAGE, Tag.USUALLY)
            use(*every)
            # "My average meeting" is one meeting, and "my average sleep time" is a day's.
            is_of_one = tokens.has(Tag.SESSION) or self.says("take", "takes", "length", "last", "lasts")
            is_of_one |= not tokens.has(Tag.TIME, Tag.LENGTH) and any(
                token.article and tokens.next(token).tag == Tag.NAME for token in is_mean
            )
            # So is "how long are my meetings", as against "how long am I in meetings".
            is_of_one |= (
                self.head.token.tag == Tag.HOW_LONG
                and not tokens.has(Tag.SELF, Tag.STATE)
                and any(
                    token.article and token.things[0].kind == "event"
                    for token in tokens.tokens
                    if token.things
                )
            )
            if (
                is_mean
                and self.want == "duration"
                and not (each or per or daily)
                and (is_of_one or self.has_one_day)
            ):
                use(*(token for token in tokens.find(Tag.LAST) if token.words in ("last", "lasts")))
                fields["pick"] = "mean"
            elif each and not is_mean and "test" not in fields:
                fields |= {"pick": "each", "per": "day"}
            elif each or per or daily or is_mean:
                fields["per"] = per[0] if per else "day"
        elif self.want in ("whether", "event", "place", "entity") and (
            tokens.take(Tag.EVERY_DAY, Tag.EACH_DAY, Tag.PER_DAY) or every
        ):
            use(*every)
            fields |= {"pick": "every", "per": "day"}
        elif self.want in ("day", "weekday"):
            tokens.take(*[Tag.PER_DAY] * ("having" in fields), *[Tag.PER_WEEK] * (self.days_asked <= 7))
        use(*(token for token in tokens.find(Tag.EVERY) if tokens.next(token).tag in (*NOUNS, Tag.NAME)))

    def _pick(self) -> None:
        tokens, fields = self.tokens, self.fields
        if self.want in ("which", "difference"):
            tokens.take(Tag.USUALLY)
            return
        if self.want == "duration":
            # "How long did the meeting last?"
            use(
                *(
                    t
                    for t in tokens.find(Tag.LAST)
                    if t.words == "last"
                    and tokens.previous(t).tag == Tag.NAME
                    and tokens.has(Tag.DO)
                    and not tokens.has(Tag.SELF, Tag.USE)
                )
            )
        if self.want == "whether" and tokens.take(Tag.MAJORITY):
            self.want, fields["test"] = "share", {"op": ">", "value": 50}
        said = tokens.take(*_PICKS)
        picks = {self._meant(token.tag, tokens.next(token).tag) for token in said}
        is_usual = tokens.take(Tag.USUALLY) or (self.want in KEYS and not picks and tokens.find(Tag.OFTEN))
        if is_usual and self.want == "whether":
            raise Declined("“Usually” has no exact answer; ask how often")
        if self.want == "time" and (is_usual or picks & {"most", "least"}):
            self.want = "part_of_day" if "of day" in self.head.token.words and not is_usual else "hour"
            fields |= {"by": "count"} if self.want == "hour" and not tokens.has(Tag.SPEND) else {}
        if is_usual and self.want in KEYS and not picks - {"most"}:
            picks = {"most"}

        elif is_usual:
            raise Declined("“Usually” couldn't be fitted into the question")
        if len(picks) > 1 or (picks and "pick" in fields):
            raise Declined(
                f"“{'” and “'.join(token.words for token in said)}” couldn't be combined with the rest"
            )
        for pick in picks:
            fields["pick"] = pick
            if pick in ("most", "least") and self.want in KEYS:
                fields |= self._by("count" if self.names("after", "before") else fields.get("by"))
            elif pick in ("most", "least") and self.want in ("count", "duration"):
                is_daily = fields.get("per") == "day" or tokens.take(Tag.DAY)
                fields |= (
                    {"per": "day"} if is_daily else {"pick": "longest" if pick == "most" else "shortest"}
                )
            elif pick == "in_order" and self.want == "time":
                del fields["pick"]
            elif pick == "last" and fields.get("of") == "sightings" and self.want in ("time", "elapsed"):
                fields["edge"] = "end"

    def _meant(self, tag: Tag, following: Tag) -> str:
        pick = _PICKS[tag]
        if tag in (Tag.MORE, Tag.LESS) and self.want not in KEYS:
            raise Declined("What it is compared with couldn't be told")
        if tag in (Tag.EARLIEST, Tag.LATEST):
            # "The latest meeting" is the last one, and "the latest that I ate" goes by the clock.
            is_of_order = following in (Tag.NAME, *NOUNS, Tag.SEE) and following != Tag.TIME
            return {"earliest": "first", "latest": "last"}[pick] if is_of_order or self.has_one_day else pick
        if tag in (Tag.LONGEST, Tag.SHORTEST) and self.want in KEYS:
            # "My longest walk" is one span, and "walked the longest" is all of them.
            is_one = following == Tag.NAME or self.tokens.has(Tag.SESSION)
            return pick if is_one else {"longest": "most", "shortest": "least"}[pick]
        return pick

    def _negation(self) -> None:
        tokens, fields = self.tokens, self.fields
        if not (nots := tokens.find(Tag.NOT)) or len(nots) > 1 or fields.get("pick") or "having" in fields:
            return
        if self.want == "whether" and tokens.find(Tag.DAY) and not self.has_one_day:
            # "Was there a day when I didn't walk?"
            self.want = "day"
            fields |= {"count": True, "test": {"op": ">=", "value": 1}}
        if self.want in KEYS and self.joined_by != Tag.AND:
            use(*nots)
            fields["pick"] = "never"
