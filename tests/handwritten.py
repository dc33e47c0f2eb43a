"""Notes as a person types them, and a fixed clock."""

from datetime import UTC, datetime, timedelta

NOW = "2031-06-01T12:00:00Z"


def ago(days):
    return (datetime(2031, 6, 1, 12, tzinfo=UTC) - timedelta(days=days)).isoformat()


def session(device, name, body="", *, days=0, status="done", archived=False, **extra):
    """Writes a session that no command has touched. Its body starts on line 8, plus one for each extra."""
    properties = {"session": name, "topic": "Work", "status": status, "agent": "me", "updated": ago(days), **extra}
    path = f"context/{'_archive/' if archived else ''}{name}/CONTEXT.md"
    device.write(path, "---\n" + "".join(f"{key}: {value}\n" for key, value in properties.items()) + f"---\n{body}")
    return path
