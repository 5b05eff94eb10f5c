"""The recorded commands as the command tools of coding agents report them."""

import json

from tests.procedural.lessons.record_commands import RECORDED
from tests.procedural.lessons.runs import call

RUNS = json.loads(RECORDED.read_text())


def output(ran):
    return ran["stdout"] + ran["stderr"]


def bare(ran):
    return call("bash", output(ran), command=ran["command"])


def code_last(ran):
    return call(
        "terminal", f"{output(ran)}\n[Command finished with exit code {ran['code']}]", cmd=ran["command"]
    )


def code_first(ran):
    said = f"Exit code: {ran['code']}\nWall time: 1 seconds\nOutput:\n{output(ran)}"
    return call("exec_command", said, cmd=f"cd /home/dev/project && {ran['command']}")


def envelope(ran):
    result = {"stdout": ran["stdout"], "stderr": ran["stderr"], "returncode": ran["code"]}
    return call("sandbox", result, command=ran["command"])


def argv(ran):
    result = {"output": output(ran), "metadata": {"exit_code": ran["code"]}}
    return call("shell", result, command=["bash", "-lc", ran["command"]])


def flagged(ran):
    said = f"Exit code {ran['code']}\n{output(ran)}" if ran["code"] else output(ran)
    asked, answer = call("Bash", said, command=ran["command"], description="Run it")
    return [asked, answer | {"is_error": bool(ran["code"])}]


def responses(ran):
    result = {
        "stdout": ran["stdout"],
        "stderr": ran["stderr"],
        "outcome": {"type": "exit", "exit_code": ran["code"]},
    }
    return [
        {"type": "shell_call", "call_id": "c1", "action": {"commands": [ran["command"]]}},
        {"type": "shell_call_output", "call_id": "c1", "output": [result]},
    ]


def steps(ran):
    return [
        {"event_type": "tool_call", "tool_name": "shell", "content": ran["command"]},
        {"event_type": "response", "tool_name": "shell", "content": output(ran)},
    ]


def edited(edit, shape):
    if shape in (argv, responses):
        old, new = (edit[key].splitlines() for key in ("old", "new"))
        lines = [f"-{line}" for line in old if line not in new] + [
            f"+{line}" for line in new if line not in old
        ]
        return call(
            "apply_patch", "Done!", input="\n".join([f"*** Update File: {edit['path']}", "@@", *lines])
        )
    fields = {"path": edit["path"], "old_str": edit["old"], "new_str": edit["new"]}
    return call("str_replace_editor", "The file has been edited.", command="str_replace", **fields)


SHAPES = [bare, code_last, code_first, envelope, argv, flagged, responses, steps]


def trace(name, shape=envelope):
    return [
        item for each in RUNS[name] for item in (shape(each) if "command" in each else edited(each, shape))
    ]
