def test_an_error_event_with_a_short_code_is_a_timeout(mem):
    error = {"code": "TIMEOUT", "message": "no answer"}
    steps = [
        {"event_type": "tool_call", "tool_name": "search"},
        {"event_type": "error_event", "error": error},
    ]
    learned = mem.reflect("Find it", steps, error={"code": "TIMEOUT"})
    assert learned.outcome == "timeout" and "no answer (TIMEOUT)" in learned.reflection_text


def test_summaries_can_be_switched_off(open_space):
    mem = open_space(settings={"lessons": {"summaries": False}})
    mem.observe_many([{"time": "2026-02-02T10:00Z", "text": f"Turn {n}"} for n in range(12)])
    assert mem.maintain().summaries == mem.maintain(dry_run=True).summaries == []
    assert len(open_space(mem.name).maintain().summaries) == 1


def test_the_system_prompt_is_what_is_remembered_without_the_messages(mem):
    assert mem.context().system_prompt == ""
    mem.remember("Ana prefers tea", memory_type="profile")
    context = mem.context(messages=[{"role": "user", "content": "Hello"}])
    assert context.system_prompt == "# User Profile\n- Ana prefers tea" == context.as_messages()[0]["content"]
