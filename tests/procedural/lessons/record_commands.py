"""Runs real commands that fail and are mended, and keeps what they printed in `commands.json`.

    python -m tests.procedural.lessons.record_commands [NAME…]

It needs the programs that the runs name, and installs a few packages into a temporary folder.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

RECORDED = Path(__file__).with_name("commands.json")
QUIET = {
    "PIP_DISABLE_PIP_VERSION_CHECK": "1",
    "GOTOOLCHAIN": "local",
    "CARGO_NET_OFFLINE": "true",
    "LC_ALL": "C",
}
QUIET |= {f"npm_config_{name}": "false" for name in ("audit", "fund", "update_notifier")}
CALC = {
    "calc.py": "def add(a, b):\n    return a - b\n",
    "test_calc.py": "from calc import add\n\ndef test_add():\n    assert add(2, 2) == 4\n",
    "test_other.py": "def test_other():\n    pass\n",
}
ROOT_C = "#include <math.h>\nint main(int n, char **v) {\n  return sqrt(n) > 9;\n}\n"

# Each run has its files, and then commands and edits (path, old, new).
RUNS = {
    "missing module": [
        {"app.py": "import yaml\nprint(yaml.safe_load('a: 1'))\n"},
        *("python app.py", "ls", "pip install pyyaml", "python app.py"),
    ],
    "two missing modules": [
        {"app.py": "import tomli_w\nimport six\n"},
        *("python app.py", "pip install tomli-w", "python app.py", "pip install six && python app.py"),
    ],
    "traceback after a line": [
        {"report.py": "print('loading')\nrow = {'total': 3}\nprint(row['sum'])\n"},
        *("python report.py", "cat report.py", ("report.py", "print(row['sum'])", "print(row['total'])")),
        "python report.py",
    ],
    "pytest": [
        CALC,
        *("python -m pytest -q", "pytest -q test_other.py", ("calc.py", "return a - b", "return a + b")),
        "pytest -q",
    ],
    "pytest in a pipe": [
        CALC,
        *("pytest 2>&1 | tail -n 20", "sed -i 's/a - b/a + b/' calc.py", "pytest 2>&1 | tail -n 20"),
    ],
    "never mended": [
        {"app.py": "import acmelib\n", "other.py": "print('fine')\n"},
        *("python app.py", "ls", "python other.py", "python --version"),
    ],
    "only looking": [
        {
            "errors.py": "ValueError('bad')\nraise ValueError('Error: no such order')\n",
            "old.log": 'Traceback (most recent call last):\n  File "a.py", line 1\nKeyError: 1\n'
            "1 failed in 2s\n",
            "build.log": "main.c:3:5: error: expected ';'\n",
        },
        *(
            "cat errors.py",
            "cat old.log",
            "grep -h error build.log",
            "grep -rn nothing .",
            "tail -n 2 old.log",
        ),
        *("diff old.log build.log", "cat old.log | grep absent", "python -c \"print('Error rate: 0')\""),
    ],
    "node module": [
        {"index.js": "console.log(require('left-pad')('a', 3))\n", "package.json": "{}"},
        *("node index.js", "cat package.json", "npm install left-pad", "node index.js"),
    ],
    "node error": [
        {"web/main.js": "console.log('start')\nconst user = {}\nconsole.log(user.name.length)\n"},
        *("cd web && node main.js", ("web/main.js", "const user = {}", "const user = {name: ''}")),
        "cd web && node main.js",
    ],
    "gcc link": [{"root.c": ROOT_C}, "gcc root.c -o root", "gcc --version", "gcc root.c -o root -lm"],
    "gcc header": [
        {"main.c": "int main(void) {\n  bool done = 0;\n  return done;\n}\n"},
        "gcc -std=c11 main.c -o main && ./main",
        ("main.c", "int main(void) {", "#include <stdbool.h>\nint main(void) {"),
        "gcc -std=c11 main.c -o main && ./main",
    ],
    "rustc": [
        {"main.rs": 'fn main() {\n    let n = 1;\n    n = 2;\n    println!("{n}");\n}\n'},
        *("rustc main.rs", ("main.rs", "let n = 1;", "let mut n = 1;"), "rustc main.rs"),
    ],
    "go": [
        {"go.mod": "module demo\n", "main.go": 'package main\n\nimport "os"\n\nfunc main() {}\n'},
        *("go build", ("main.go", 'import "os"', ""), "go build"),
    ],
    "javac": [
        {"Main.java": "class Main {\n  int n = 1\n}\n"},
        *("javac Main.java", ("Main.java", "int n = 1", "int n = 1;"), "javac Main.java"),
    ],
    "tsc": [
        {"sum.ts": "const n: number = 'one'\n", "package.json": "{}"},
        *("npm install typescript", "npx tsc --noEmit sum.ts", ("sum.ts", "= 'one'", "= 1")),
        "npx tsc --noEmit sum.ts",
    ],
}

# These were written after the rules.
CRATE = '[package]\nname = "demo"\nversion = "0.1.0"\nedition = "2021"\n'
RUNS |= {
    "python syntax": [
        {"job.py": "for n in range(3)\n    print(n)\n"},
        *("python3 job.py", ("job.py", "range(3)", "range(3):"), "python3 job.py"),
    ],
    "missing variable": [
        {"serve.py": "import os\nprint('starting')\nprint(int(os.environ['PORT']))\n"},
        *("python serve.py", "env | grep ^PORT=", "PORT=8000 python serve.py"),
    ],
    "missing folder": [
        {
            "save.py": "try:\n    open('out/a.txt', 'w')\nexcept OSError as e:\n"
            "    raise SystemExit(f'cannot save: {e}')\n"
        },
        *("python save.py", "ls out", "mkdir -p out", "python save.py"),
    ],
    "pytest collection": [
        {
            "src/shop.py": "TAX = 2\n",
            "tests/test_shop.py": "import shop\n\ndef test_tax():\n    assert shop.TAX\n",
        },
        *("pytest tests", "find . -name shop.py", "PYTHONPATH=src pytest tests"),
    ],
    "unittest": [
        {
            "test_a.py": "import unittest\n\nclass T(unittest.TestCase):\n    def test(self):\n"
            "        self.assertEqual(1, 2)\n"
        },
        *("python -m unittest", ("test_a.py", "(1, 2)", "(2, 2)"), "python -m unittest -v"),
    ],
    "npm script": [
        {"package.json": '{\n"scripts": {}\n}\n'},
        *(
            "npm run build",
            ("package.json", '"scripts": {}', '"scripts": {"build": "true"}'),
            "npm run build",
        ),
    ],
    "node test": [
        {
            "a.test.js": "require('node:test')('sum', () => {\n"
            "  require('node:assert').strictEqual(1 + 1, 3)\n})\n"
        },
        *("node --test", ("a.test.js", "1 + 1, 3", "1 + 1, 2"), "node --test"),
    ],
    "node import": [
        {"a.mjs": "import './util'\n", "util.js": "\n"},
        *("node a.mjs", "ls -la >/dev/null", ("a.mjs", "'./util'", "'./util.js'"), "node a.mjs"),
    ],
    "make": [
        {
            "Makefile": "app: app.cpp\n\tg++ app.cpp -o app\n",
            "app.cpp": "int main() {\n  std::vector<int> v;\n}\n",
        },
        *("make", ("app.cpp", "int main() {", "#include <vector>\nint main() {"), "make -j2"),
    ],
    "crash": [
        {"a.c": "int main(void) {\n  int *p = 0;\n  return *p;\n}\n"},
        *("gcc a.c -o a && ./a", ("a.c", "int *p = 0;", "int n = 0, *p = &n;"), "gcc a.c -o a && ./a"),
    ],
    "cargo test": [
        {"Cargo.toml": CRATE, "src/lib.rs": "#[test]\nfn sums() {\n    assert_eq!(1 + 1, 3);\n}\n"},
        *("cargo test 2>&1 | tail -30", ("src/lib.rs", "1 + 1, 3", "1 + 1, 2"), "cargo test"),
    ],
    "go module": [
        {"main.go": "package main\n\nfunc main() {}\n"},
        *("go build ./...", "go mod init demo", "go build ./..."),
    ],
    "java exception": [
        {
            "A.java": "class A {\n  public static void main(String[] a) {\n"
            "    System.out.println(a[0]);\n  }\n}\n"
        },
        *("javac A.java && java A", "java A hello"),
    ],
    "not executable": [{"run.sh": "echo done\n"}, "./run.sh", "chmod +x run.sh", "./run.sh"],
    "no repository": [{"a.txt": "a\n"}, "git add a.txt", "git init -q", "git add a.txt"],
    "only warnings": [
        {
            "w.c": "int main(void) {\n  int error;\n  return 0;\n}\n",
            "log.py": "import logging\nlogging.error('retrying')\n",
        },
        *("gcc -Wall w.c -o w", "python log.py", "grep -c failed w.c", "sed -n 1,3p w.c", "test -f absent"),
    ],
}


def record(files, *actions):
    with tempfile.TemporaryDirectory() as scratch:
        folder, venv = Path(scratch, "project"), Path(scratch, "venv")
        for name, text in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text)
        if re.search("python|pytest|pip", str(actions)):
            subprocess.run([sys.executable, "-m", "venv", venv], check=True)
        if "pytest" in str(actions):
            subprocess.run([venv / "bin/pip", "install", "-q", "pytest"], check=True)
        env = (
            os.environ | QUIET | {"PATH": f"{venv}/bin:{os.environ['PATH']}", "PYTHONDONTWRITEBYTECODE": "1"}
        )
        env.pop("PYTHONPATH", None)

        def portable(text):
            text = (
                text.replace(scratch, "/home/dev")
                .replace(sys.base_prefix, "/usr")
                .replace(str(Path.home()), "~")
            )
            return "".join(
                line
                for line in text.splitlines(keepends=True)
                if not re.search("://|^Looking in|^Processing /", line)
            )

        for action in actions:
            if isinstance(action, tuple):
                path, old, new = action
                (folder / path).write_text((folder / path).read_text().replace(old, new))
                yield {"path": path, "old": old, "new": new}
                continue
            done = subprocess.run(["bash", "-c", action], cwd=folder, env=env, capture_output=True, text=True)
            yield {
                "command": action,
                "stdout": portable(done.stdout),
                "stderr": portable(done.stderr),
                "code": done.returncode,
            }


if __name__ == "__main__":
    runs = json.loads(RECORDED.read_text()) if RECORDED.exists() else {}
    runs |= {name: list(record(*RUNS[name])) for name in sys.argv[1:] or RUNS}
    RECORDED.write_text(json.dumps(runs, indent=1) + "\n")
