"""Starts a command in bubblewrap, with mounts, processes and a network of its own."""

import os
import re
import shutil
from pathlib import Path

from crew.workspace.sandbox.listeners import socket_files
from crew.workspace.sandbox.policy import Policy, is_in

_EMPTIED = (Path("/tmp"), Path("/run"))  # where most servers keep their sockets
_IN_TMP = re.compile(r"""(?<![\w.-])/tmp/[^/\s:;'"]+""")
_MOUNT_OVERLAY = (
    'cd "$1" && "$2" -n -t overlay overlay merged '
    "-o userxattr,volatile,index=off,lowerdir=lower,upperdir=upper,workdir=work "
    '&& shift 2 && exec "$@"'
)


def launch(program: str, policy: Policy) -> list[str]:
    user = ["--unshare-user", "--uid", str(os.getuid()), "--gid", str(os.getgid())]
    args = [program, "--unshare-all", *user, "--cap-drop", "ALL", "--die-with-parent"]
    if policy.network:
        args.append("--share-net")
    args += [*_mounts(policy), "--chdir", str(policy.cwd), "/bin/sh", "-c", policy.command]
    for layer in policy.overlays.values():
        args = [*_with_overlay(program, layer), *args]
    return args


def _with_overlay(program: str, layer: Path) -> list[str]:
    """Mount it in an outer namespace, since bubblewrap has no --overlay before version 0.11."""
    mount = shutil.which("mount", path=os.defpath) or "/run/current-system/sw/bin/mount"
    as_root = ["--unshare-user", "--uid", "0", "--gid", "0", "--cap-add", "ALL"]
    script = ["/bin/sh", "-c", _MOUNT_OVERLAY, "sh", str(layer), mount]
    return [program, "--dev-bind", "/", "/", *as_root, "--die-with-parent", *script]


def _mounts(policy: Policy) -> list[str]:
    mounts = {Path("/"): ["--ro-bind", "/"], Path("/dev"): ["--dev"], Path("/proc"): ["--proc"]}
    mounts |= {path: ["--tmpfs"] for path in _EMPTIED if path.is_dir()}
    mounts |= {path: ["--ro-bind", str(path)] for path in [*_in_use(policy), *policy.read_only]}
    mounts |= {path: ["--bind", str(path)] for path in policy.writable}
    for path, layer in policy.overlays.items():
        if path not in policy.writable:
            mounts[path] = ["--bind", str(layer / "merged")]
    # A socket stays reachable on a read-only mount.
    sockets = [path for path in socket_files() if not is_in(path, policy.writable)]
    for path in sorted([*policy.hidden, *sockets]):
        holder = next(mounts[folder] for folder in (path, *path.parents) if folder in mounts)
        if holder[0].endswith("bind"):  # or it is out of sight already
            mounts[path] = ["--tmpfs"] if path.is_dir() else ["--dev-bind", os.devnull]
    return [word for path in sorted(mounts) for word in (*mounts[path], str(path))]


def _in_use(policy: Policy) -> list[Path]:
    """Return what the command needs in the emptied folders, such as a toolchain in /tmp."""
    named = " ".join([policy.command, *policy.env.values(), *map(str, policy.read_only)])
    paths = [Path(name) for name in _IN_TMP.findall(named) if not name.endswith("/..")]
    programs = map(Path, policy.env.get("PATH", "").split(os.pathsep))
    paths += [path for path in programs if path.is_relative_to("/run")]
    paths.append(Path(os.path.realpath("/etc/resolv.conf")))
    # A link that is mounted shows its target, past whatever hides that.
    return [
        path
        for path in paths
        if is_in(path.parent, _EMPTIED)
        and os.path.exists(path)
        and not (
            is_in(path, policy.writable) or (path.is_symlink() and path.is_relative_to("/tmp"))
        )
    ]
