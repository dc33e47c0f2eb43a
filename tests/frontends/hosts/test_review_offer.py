"""The start of a chat mentions `review` only when there is something worth a look."""


def test_a_contradiction_is_mentioned_until_it_is_answered(device, chat, repository, monkeypatch, failures):
    monkeypatch.chdir(folder := repository("shop"))
    device.ok("open", "s")
    device.ok("add", "s", "todos", "Rotate the key", now="2020-01-01T10:00:00Z")
    old = device.ok("add", "s", "facts", "The port is 80", "--tag", "U")["id"]
    quiet = chat(cwd=folder).context("session-start")
    assert "The port is 80" in quiet and " review " not in quiet
    new = device.ok("add", "s", "facts", "The port is not 80", "--tag", "U")["id"]
    second = chat(cwd=folder, name="chat-2")
    assert f"retire {old} --for {new}" in second.run_shown(second.context("session-start"), "review")
    device.ok("retire", old, "--for", new)
    assert " review " not in chat(cwd=folder, name="chat-3").context("session-start")
    assert failures() == []
