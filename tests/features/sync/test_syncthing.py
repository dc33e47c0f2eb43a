"""Three real Syncthing instances, which know only each other, on loopback."""

import contextlib
import os
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

from features.sync.carriers import NOTE, new_device
from support import needs

pytestmark = needs("syncthing")

ADDS = 30
CONFIG = """<configuration version="36">
<folder id="vault" path="{root}" type="sendreceive" rescanIntervalS="1" fsWatcherEnabled="false">
  {members}<pullerPauseS>1</pullerPauseS><maxConflicts>10</maxConflicts><minDiskFree unit="%">0</minDiskFree>
</folder>
{devices}
<gui enabled="false"><address>127.0.0.1:0</address></gui>
<options>
  <listenAddress>tcp://127.0.0.1:{port}</listenAddress>
  <globalAnnounceEnabled>false</globalAnnounceEnabled>
  <localAnnounceEnabled>false</localAnnounceEnabled>
  <relaysEnabled>false</relaysEnabled>
  <natEnabled>false</natEnabled>
  <crashReportingEnabled>false</crashReportingEnabled>
  <stunKeepaliveStartS>0</stunKeepaliveStartS>
  <urAccepted>-1</urAccepted>
  <autoUpgradeIntervalH>0</autoUpgradeIntervalH>
  <startBrowser>false</startBrowser>
  <setLowPriority>false</setLowPriority>
  <reconnectionIntervalS>5</reconnectionIntervalS>
  <minHomeDiskFree unit="%">0</minHomeDiskFree>
</options>
</configuration>
"""


def syncthing(*arguments):
    return subprocess.run(["syncthing", *arguments], capture_output=True, text=True, check=True).stdout.strip()


def free_ports(count):
    with contextlib.ExitStack() as stack:
        return [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


@contextlib.contextmanager
def running(devices):
    homes = [device.root.with_name(f"{device.name}-syncthing") for device in devices]
    for home in homes:
        syncthing("generate", f"--home={home}", "--no-default-folder", "--skip-port-probing")
    ids, ports = [syncthing(f"--home={home}", "--device-id") for home in homes], free_ports(len(homes))
    members = "".join(f'<device id="{id}"/>' for id in ids)
    known = "".join(
        f'<device id="{id}"><address>tcp://127.0.0.1:{port}</address></device>'
        for id, port in zip(ids, ports, strict=True)
    )
    with contextlib.ExitStack() as stack:
        for device, home, port in zip(devices, homes, ports, strict=True):
            # Written before the first start: the defaults call out to the internet.
            (home / "config.xml").write_text(CONFIG.format(root=device.root, members=members, devices=known, port=port))
            (device.root / ".stfolder").mkdir(parents=True)
            process = subprocess.Popen(
                ["syncthing", "serve", f"--home={home}", "--no-browser", "--no-restart"],
                env=os.environ | {"STNOUPGRADE": "1", "STMONITORED": "1"},  # One process, with no monitor above it.
                stdout=stack.enter_context(open(home / "log", "wb")),
                stderr=subprocess.STDOUT,
            )
            stack.callback(process.wait)
            stack.callback(process.kill)
        yield


def files(device):
    while True:
        with contextlib.suppress(FileNotFoundError):  # Syncthing is moving one.
            return {path: data for path, data in device.snapshot().items() if "/." not in f"/{path}"}


def wait_until(condition, what):
    deadline = time.monotonic() + 240
    while not condition():
        assert time.monotonic() < deadline, f"Syncthing did not get as far as: {what}"
        time.sleep(0.5)


def add_naively(device, line):
    """The usual method: read the note again, add a line, replace it."""
    note, staged = device.root / "Naive.md", device.root.with_name(f"{device.name}-staged")
    while True:
        with contextlib.suppress(FileNotFoundError):
            staged.write_text(f"{note.read_text()}- {line}\n")
            return staged.replace(note)
        time.sleep(0.05)


def test_three_devices_lose_nothing_where_the_usual_method_does(tmp_path):
    devices = first, *others = [new_device(tmp_path, name) for name in ("laptop", "desk", "server")]
    first.ok("init", first.root)
    first.ok("open", "plan", "--project", "shed")
    first.write("Naive.md", "")

    def alike():
        return all(files(device) == files(first) for device in others)

    def write(device):
        for n in range(ADDS):
            done = device.spawn("add", "plan", "todos", f"{device.name} {n}", agent=device.name)
            assert done.code == 0, done
            add_naively(device, f"{device.name} {n}")
            time.sleep(0.15)

    def settled():
        if not alike():
            return False
        changed = [path for device in devices for path in device.ok("sync")["changed"]]
        return not changed and alike()

    with running(devices):
        wait_until(alike, "the first copy")
        with ThreadPoolExecutor(len(devices)) as pool:
            list(pool.map(write, devices))
        wait_until(settled, "the same bytes on every device")

    wanted = sorted(f"{device.name} {n}" for device in devices for n in range(ADDS))
    for device in devices:
        todos = [line[6:].partition(" ^")[0] for line in device.read(NOTE).splitlines() if line.startswith("- [ ] ")]
        assert sorted(todos) == wanted
    assert any("_conflicts/plan/CONTEXT.sync-conflict" in path for path in files(first))
    assert [path for path in files(first) if path.startswith("context/plan/")] == [NOTE]
    lost = set(wanted) - {line[2:] for line in first.read("Naive.md").splitlines()}
    print(f"The usual method lost {len(lost)} of {len(wanted)} lines.")
    assert lost
