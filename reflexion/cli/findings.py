"""What `guard` and `review` share: which changes they check, and how findings are printed."""

import os
import re
from argparse import ArgumentParser, Namespace
from collections.abc import Mapping, Sequence
from pathlib import Path

from memory_store.errors import ReflexionError
from memory_store.guards.checking import Finding
from memory_store.lesson import ID
from memory_store.root import clone_folder
from reflexion.cli.output import emit, emit_json, note

CHECK = "check"  # in place of a lesson's id


def selection_options(parser: ArgumentParser) -> None:
    parser.add_argument("--staged", action="store_true", help="check the staged added lines")
    parser.add_argument(
        "--base", metavar="REV", default="", help="check the lines added since the branch left REV"
    )
    parser.add_argument("--sarif", action="store_true", help="print SARIF 2.1.0")


def selected_paths(args: Namespace) -> list[str]:
    """Return the typed paths, from the project's folder."""
    return [_within(args.project, Path(args.folder, typed)) for typed in args.paths]


def found_at(finding: Mapping[str, object]) -> str:
    """Return a finding's record as a line of text, with the reviewer's reason below it."""
    text = f"{finding['path']}:{finding['line']}: {finding['rule']} [{finding['id']}]"
    if finding["id"] == CHECK:
        text = str(finding["rule"])
    return f"{text}\n    {finding['reason']}" if finding.get("reason") else text


def report(args: Namespace, findings: Sequence[Finding], reasons: Mapping[Finding, str]) -> int:
    """Print the findings, and return the exit status. A model's findings have `reasons`."""
    records = [finding._asdict() for finding in findings]
    for finding, record in zip(findings, records, strict=True):
        if finding in reasons:
            record["reason"] = reasons[finding]
    if args.sarif:
        emit_json(_sarif(findings, reasons, clone_folder(str(args.project))[1]))
    else:
        emit(args, records, "\n".join(map(found_at, records)))
    if ids := [finding.id for finding in findings if re.fullmatch(ID, finding.id)]:
        note(f"To let a line stand, add this comment to it: reflexion: allow {ids[0]}")
    return 1 if findings else 0


def _within(project: Path, typed: Path) -> str:
    """Return the path from the project's folder. A link to a file keeps its own name."""
    if not os.path.lexists(typed):
        raise ReflexionError(f"{typed} does not exist. Name a file or a folder of the project.")
    path = typed.resolve() if typed.is_dir() else typed.parent.resolve() / typed.name
    if not path.is_relative_to(project):
        raise ReflexionError(f"{typed} is outside {project}. Name its project with -C.")
    return path.relative_to(project).as_posix()


def _sarif(
    findings: Sequence[Finding], reasons: Mapping[Finding, str], package: str
) -> dict[str, object]:
    """Its paths start at the checkout's top."""
    from urllib.parse import quote

    rule_by_id = {finding.id: finding.rule for finding in findings}
    rules = [
        {
            "id": id,
            "shortDescription": {"text": rule},
            "fullDescription": {"text": rule},
            "help": {"text": f"{rule} See `reflexion show {id}`."},
        }
        for id, rule in rule_by_id.items()
    ]
    results = [
        {
            "ruleId": finding.id,
            "level": "error",
            "message": {"text": f"{finding.rule} {reasons.get(finding, '')}".strip()},
            "locations": [
                {
                    "physicalLocation": {
                        "artifactLocation": {
                            "uri": quote(os.fsencode(Path(package, finding.path)))
                        },
                        "region": {"startLine": finding.line},
                    }
                }
            ],
        }
        for finding in findings
    ]
    return {
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{"tool": {"driver": {"name": "reflexion", "rules": rules}}, "results": results}],
    }
