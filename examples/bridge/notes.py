#!/usr/bin/env python3
"""A whole bridge, whose chat service is a folder: each file in in/ is a message, and each reply becomes a file in out/."""

import itertools
import json
import pathlib
import queue
import sys
import threading
import time

ACCOUNT = {"id": "notes"}
answers = queue.Queue()  # chela's answers to this program's requests
ids = itertools.count(1)
writing = threading.Lock()
folder = None


def write(**line):
    with writing:
        print(json.dumps(line), flush=True)


def listen():
    write(method="status", params={"connected": True, "account": ACCOUNT})
    while True:
        for note in sorted((folder / "in").glob("*.txt")):
            if note.stat().st_size == 0:
                continue  # It is still being written.
            write(id=next(ids), method="message", params={
                "id": f"{note.stem}-{note.stat().st_mtime_ns}",
                "chat": {"kind": "direct", "id": "me"},
                "sender": {"id": "me"},
                "text": note.read_text().strip(),
            })
            error = answers.get().get("error")
            if error and error.get("kind") != "permanent":
                break  # chela has not stored it, so it is delivered again.
            note.unlink()
        time.sleep(0.2)


def answer(method, params):
    global folder
    if method == "hello":
        folder = pathlib.Path(params["settings"]["folder"]).expanduser()
        for name in "in", "out":
            (folder / name).mkdir(parents=True, exist_ok=True)
        return {"version": 1, "name": "notes"}
    if method == "ping":
        return {}
    if method == "check":
        return ACCOUNT
    if method == "send":
        # The key names the file, so a repeated attempt makes no second one.
        (folder / "out" / f"{params['key']}.txt").write_text(params["text"])
        return {"id": params["key"]}
    raise ValueError(f"there is no method {method}")


for text in sys.stdin:
    line = json.loads(text)
    if "method" not in line:
        answers.put(line)
    elif line["method"] == "listen":
        threading.Thread(target=listen, daemon=True).start()
    elif "id" in line:
        try:
            write(id=line["id"], result=answer(line["method"], line.get("params")))
        except (KeyError, ValueError) as fault:
            write(id=line["id"], error={"kind": "permanent", "message": repr(fault)})
        except OSError as fault:
            write(id=line["id"], error={"kind": "transient", "message": str(fault)})
