"""Small made-up episodes and transcripts."""

import json

NOW = "2031-02-03T10:00:00Z"
TOPICS = "memory/episodes/topics"
BODY = "## Decisions\n- Keep tokens in SQLite\n"
SECRET = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"


def flags(slug="tokens", title="Token store", kind="topic", digest="Tokens stay in SQLite.", **more):
    given = {"slug": slug, "title": title, "kind": kind, "digest": digest, "body": "-", **more}
    return [f"--{name.replace('_', '-')}={value}" for name, value in given.items()]


def shelve(device, body=BODY, now=NOW, **given):
    return device.ok("shelve", *flags(**given), stdin=body, now=now)


def jsonl(*records):
    return "".join(f"{record if isinstance(record, str) else json.dumps(record)}\n" for record in records)


def claude(kind, content, reply=None, **more):
    return {"type": kind, "sessionId": "s1", "message": {"id": reply, "content": content}, **more}


def codex(role, text):
    message = {"type": "message", "role": role, "content": [{"type": "input_text", "text": text}]}
    return {"type": "response_item", "payload": message}


def codex_event(kind, **payload):
    return {"type": "event_msg", "payload": {"type": kind, **payload}}


def node(parent, role, text, time=1.9e9, **more):
    content = {"content_type": "text", "parts": [text]}
    return {"parent": parent, "message": {"author": {"role": role}, "content": content, "create_time": time, **more}}


def chatgpt(current="kept"):
    mapping = {
        "root": {"parent": None, "message": None},
        "ask": node("root", "user", "Which queue?"),
        "call": node("ask", "assistant", "NOISE", recipient="browser"),
        "result": node("call", "tool", "NOISE"),
        "hidden": node("result", "user", "NOISE", metadata={"is_visually_hidden_from_conversation": True}),
        "kept": node("hidden", "assistant", "Use NATS.\ue200cite\ue202turn0search1\ue201", 1.9e9 + 1),
        "again": node("ask", "assistant", "Use Kafka.", 1.9e9 + 2),
    }
    return {"id": "g1", "title": "Queues", "current_node": current, "mapping": mapping}


def claude_ai(name="a1", texts=("Which cache?", "Use an LRU.")):
    messages = [{"uuid": f"m{n}", "sender": ("human", "assistant")[n % 2], "text": t} for n, t in enumerate(texts)]
    return {"uuid": name, "name": "Caches", "chat_messages": messages}
