"""An observation in the future moves a simulation on, but hides no fact that holds today."""

from datetime import UTC, datetime, timedelta


def test_no_observation_hides_a_fact_that_holds_by_the_real_clock(mem):
    def seen():
        found = mem.facts.match(), mem.facts.similar("Ana"), mem.recall("where does Ana stay?").facts
        rows = mem.facts.query([("Ana", "stays_at", "?place")])
        return [{fact.object for fact in facts} for facts in found] + [{row["?place"] for row in rows}]

    days = [datetime.now(UTC) + timedelta(days=number) for number in range(-2, 20)]
    mem.facts.add("Ana", "stays_at", "Hostel", since=days[0], until=days[1])
    mem.facts.add("Ana", "stays_at", "Hotel", until=days[9])
    mem.facts.add("Ana", "stays_at", "Camp", since=days[10], until=days[11])
    mem.facts.add("Ana", "stays_at", "Cabin", since=days[12], until=days[20])
    assert seen() == [{"Hotel", "Camp", "Cabin"}] * 4
    mem.observe(location="Hall", time=days[2], end_time=days[16])
    assert seen() == [{"Hotel", "Cabin"}] * 4
    assert [fact.object for fact in mem.facts.match(at=days[16])] == ["Cabin"]
