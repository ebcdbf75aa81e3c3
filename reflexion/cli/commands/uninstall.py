"""`reflexion uninstall`: take out all but the lessons."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path

from crew.workspace.caches import caches_of
from crew.workspace.copying import remove_folder
from memory_store.project import inside
from memory_store.root import LOCAL_DIR, MEMORY_DIR, cache_folder, clone_folder, personal_root
from memory_store.service import client
from memory_store.storage import worktrees
from memory_store.storage.inbox import Inbox
from memory_store.storage.local_state import LocalState
from memory_store.storage.store import Store
from reflexion.cli.output import emit
from reflexion.cli.terminal import Terminal
from reflexion.hosts import HOSTS
from reflexion.hosts.install import carry_out, plan
from reflexion.hosts.install.private import include_again


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--yes", action="store_true", help="also take the blocks of rules out of the docs, unasked"
    )


def main(args: Namespace) -> int:
    from crew.batch.manager import clear_worktrees
    from crew.writer.promote import pages_with_a_block, remove_block

    project, store = args.project, Store(args.project)
    changes = [change for host in HOSTS for change in plan(project, host, None, uninstall=True)]
    made = [change for change in changes if change.old != change.new]
    blocks = pages_with_a_block(project)
    question = f"Also take our rules out of {', '.join(blocks)}?"
    takes_blocks = bool(blocks) and (args.yes or Terminal().confirm(question))

    branches = clear_worktrees(project)
    carry_out(project, made, uninstall=True)
    include_again(project, [change.name for change in made if change.action == "removed"])
    removed = [x.name if x.action == "removed" else f"our entries in {x.name}" for x in made]
    kept = [f"{change.name}: {change.kept}" for change in changes if change.kept]
    for name in blocks if takes_blocks else ():
        remove_block(store, name)
    (removed if takes_blocks else kept).extend(f"the block in {name}" for name in blocks)
    removed += ["the service"] if client.stop() else []
    removed += _keep_lessons(store)
    kept += [f"the branch {name}" for name in branches]
    for folder in filter(Path.exists, _folders(project)):
        remove_folder(folder)
        removed.append(str(folder))
    stays = [project / MEMORY_DIR, project / ".opencode/reflexion.yaml", Path(personal_root())]
    kept += map(str, filter(Path.exists, stays))
    lines = ["Removed:", *(f"  {one}" for one in removed or ["nothing"])]
    lines += ["Kept:", *(f"  {one}" for one in kept)] if kept else []
    emit(args, {"removed": removed, "kept": kept}, "\n".join(lines))
    return 0


def _keep_lessons(store: Store) -> Iterator[str]:
    """Write the worktrees' lessons into the files. Yields the unconfirmed ones, which go."""
    for proposal in Inbox(store.project).waiting():
        if proposal.source == "worktree" and not store.find(proposal.id):
            worktrees.adopt(store, proposal)
        elif proposal.source == "heard":
            yield f"the unconfirmed rule: {proposal.rule}"


def _folders(project: Path) -> list[Path]:
    from crew.batch.ledger import batch_folders

    shared = [Path(cache_folder(), name) for name in ("vectors", "lessons", "calls")]
    clone, _ = clone_folder(str(project))
    is_the_last = not LocalState(project).clear()
    state = [Path(clone)] if clone and is_the_last else []
    return [
        inside(project, LOCAL_DIR),
        *state,
        *batch_folders(project),
        *caches_of(project),
        *shared,
    ]
