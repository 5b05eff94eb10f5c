import graphmem
from graphmem.core.errors import StoreUnavailable
from graphmem_api.cycles import maintaining
from tests.api.processes import Service, eventually


def test_a_server_asked_to_maintain_expires_the_old_notes_of_every_space(tmp_path):
    with graphmem.open(tmp_path / "old.db") as mem:
        for name in ("one", "two"):
            mem.space(name).remember("A flicker", id="old", memory_type="sensory", time="2020-01-01")
            mem.space(name).remember("A lamp", id="new")
        with Service(tmp_path, "old.db", "--maintain") as service:
            eventually(lambda: "daily maintenance of space=two" in service.log)
        assert service.log.count("expired=1") == 2
        for name in ("one", "two"):
            assert [node.id for node in mem.space(name).graph.get_nodes_by_type("note")] == ["new"]


def test_a_day_has_one_daily_cycle_and_a_failure_does_not_end_the_timer(caplog):
    caplog.set_level("INFO", "graphmem.service")
    outages = [StoreUnavailable("down")]

    def spaces():
        if outages:
            raise outages.pop()
        return ["home"]

    with graphmem.open(":memory:") as mem, maintaining(mem, spaces, seconds=0.001):
        eventually(lambda: len(caplog.messages) > 25)
    assert caplog.messages[0] == "daily maintenance failed"
    assert [message.split()[0] for message in caplog.messages[1:25]] == ["hourly"] * 23 + ["daily"]
