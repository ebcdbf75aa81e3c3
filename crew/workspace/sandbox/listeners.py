"""The servers that listen on this machine now, and so belong to no confined command."""

import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

_SERVING = {"tcp": "0A", "tcp6": "0A", "udp": "07", "udp6": "07"}  # the state, by table


def listening_ports() -> list[int]:
    if sys.platform == "darwin":
        listing = subprocess.check_output(["/usr/sbin/netstat", "-an"], text=True, errors="replace")
        rows = [row.split() for row in listing.splitlines() if row.startswith(("tcp", "udp"))]
        local_ports = {row[3].rpartition(".")[2] for row in rows if row[4:5] == ["*.*"]}
        return sorted(int(port) for port in local_ports if port.isdecimal())
    ports = set()
    for table, serving in _SERVING.items():
        for _, address, _, state, *_ in map(str.split, _rows(table)):
            if state == serving:
                ports.add(int(address.rpartition(":")[2], 16))
    return sorted(ports)


def socket_files() -> set[Path]:
    names = {f"/{row.partition(' /')[2]}" for row in _rows("unix") if " /" in row}
    return {Path(name).resolve() for name in names if os.path.exists(name)}


def _rows(table: str) -> list[str]:
    with suppress(FileNotFoundError):  # as without IPv6
        return os.fsdecode(Path("/proc/net", table).read_bytes()).splitlines()[1:]
    return []
