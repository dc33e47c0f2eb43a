"""The least that Python and the disk allow: `floors.py sweep|build|query VAULT [DATABASE] [WORDS]`."""

import os
import sys


def sweep(root: str) -> list[str]:
    """Stat every file."""
    paths, pending = [], [root]
    while pending:
        with os.scandir(pending.pop()) as entries:
            for entry in entries:
                if entry.is_dir():
                    pending.append(entry.path)
                else:
                    entry.stat()
                    paths.append(entry.path)
    return paths


def main(work: str, root: str, database: str = "", words: str = "") -> None:
    paths = sweep(root)
    if work == "sweep":
        return
    import sqlite3

    with sqlite3.connect(database) as db:
        if work == "query":
            sql = "SELECT path FROM notes WHERE notes MATCH ? ORDER BY rank LIMIT 10"
            db.execute(sql, (" OR ".join(words.split()),)).fetchall()
            return
        db.execute("CREATE VIRTUAL TABLE notes USING fts5(path UNINDEXED, body)")
        for path in paths:
            if path.endswith(".md"):
                with open(path, encoding="utf-8") as file:
                    db.execute("INSERT INTO notes VALUES (?, ?)", (path, file.read()))


if __name__ == "__main__":
    main(*sys.argv[1:])
