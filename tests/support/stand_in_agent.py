"""Stands in for claude, codex or aider: takes their documented flags, and logs each call."""

import argparse
import json
import os
import sys
from pathlib import Path

name, home = sys.argv.pop(1), Path.home()
parser = argparse.ArgumentParser()
for flag in ("--json-schema", "--output-schema", "--message-file", "--output-format"):
    parser.add_argument(flag)
args, _ = parser.parse_known_args()
prompt = Path(args.message_file).read_text() if args.message_file else sys.stdin.read()
schema = args.json_schema or (args.output_schema and Path(args.output_schema).read_text()) or ""
with (home / "calls").open("a") as log:
    call = {"words": sys.argv[1:], "prompt": prompt, "folder": os.getcwd(), "schema": schema}
    print(json.dumps(call | {"in_run": os.environ.get("REFLEXION_IN_RUN")}), file=log)
script = json.loads((home / "script").read_text())
print("progress {", file=sys.stderr)
if script.get("signed_out"):
    sys.exit("Not logged in")
if schema:
    fields = script["fields"][json.loads(schema)["title"]]
    usage = {"input_tokens": 7, "output_tokens": 3}
    result = {"type": "result", "is_error": False, "structured_output": fields, "usage": usage}
    print(json.dumps(result if name == "claude" else fields))
else:
    print(script.get("prints", ""), end="")
    Path("calc.py").write_text(script["edits"].pop(0))
    (home / "script").write_text(json.dumps(script))
