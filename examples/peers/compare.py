#!/usr/bin/env python3
"""Compare the training speed of hetvec and a peer, gensim by default, at the same settings."""

import argparse
import json
import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

DIM, LENGTH, WINDOW, NEGATIVES = 128, 80, 7, 5

# Authors and walks: the rows of the first graph fit in a processor's cache, and the second's do not.
GENERATED = [(2_000, 10), (50_000, 1)]

COLUMNS = ["tokens", "peer, 1", "hetvec, 1", "ratio", "peer, 2", "hetvec, 2", "ratio", "hetvec, 2 over 1"]


class Case(NamedTuple):
    graph: str
    metapath: str
    walks: int


def parse_case(text: str) -> Case:
    parts = text.rsplit(":", 2)
    if len(parts) != 3 or not all(parts) or not parts[2].isdecimal() or int(parts[2]) == 0:
        raise argparse.ArgumentTypeError(f"{text!r} is not PATH:METAPATH:WALKS with at least one walk")
    if not os.path.exists(parts[0]):
        raise argparse.ArgumentTypeError(f"there is no graph at {parts[0]}")
    return Case(parts[0], parts[1], int(parts[2]))


def run(command: list[str], field: str) -> dict[str, Any]:
    """Return the JSON object that a command prints, which must have field."""
    # Threads of a BLAS library would add to those that were asked for.
    environment = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    try:
        output = subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True, check=True).stdout
        report = json.loads(output)
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(str(error))
    except json.JSONDecodeError:
        report = None
    if not isinstance(report, dict) or not report.get(field):
        sys.exit(f"{shlex.join(command)} printed no JSON object with {field}")
    return report


def generate(hetvec: str, folder: Path, authors: int, walks: int) -> Case:
    graph = str(folder / f"{authors}-authors")
    run([hetvec, "generate", f"--authors={authors}", f"--out={graph}", "--json"], "edges")
    return Case(graph, "author-paper-venue-paper-author", walks)


def train(hetvec: str, case: Case, threads: int) -> dict[str, Any]:
    settings = {
        "metapath": case.metapath,
        "walks": case.walks,
        "threads": threads,
        "dim": DIM,
        "length": LENGTH,
        "window": WINDOW,
        "negatives": NEGATIVES,
        "epochs": 1,
        "subsample": 0,
        "log-level": "warn",
    }
    flags = [f"--{name}={value}" for name, value in settings.items()]
    with tempfile.TemporaryDirectory() as out:
        return run([hetvec, "train", *flags, f"--out={out}", "--json", "--", case.graph], "train_seconds")


def peer_rate(peer: list[str], case: Case, *flags: str) -> float:
    with tempfile.TemporaryDirectory() as out:
        command = [*peer, case.graph, case.metapath, out, "--walks", str(case.walks), *flags]
        return float(run(command, "tokens_per_second")["tokens_per_second"])


def compare(hetvec: str, peer: list[str], peer_has_threads: bool, case: Case) -> list[str]:
    """Return a cell for each of COLUMNS."""
    runs = [train(hetvec, case, threads) for threads in (1, 2)]
    one, two = (r["tokens"] / r["train_seconds"] for r in runs)
    peer_one = peer_rate(peer, case)
    cells = [f"{runs[0]['tokens']:,}", f"{peer_one:,.0f}", f"{one:,.0f}", f"{one / peer_one:.1f}"]
    if peer_has_threads:
        peer_two = peer_rate(peer, case, "--threads", "2")
        cells += [f"{peer_two:,.0f}", f"{two:,.0f}", f"{two / peer_two:.1f}"]
    else:
        cells += ["-", f"{two:,.0f}", "-"]
    return [*cells, f"{two / one:.2f}"]


def print_row(name: str, name_width: int, cells: list[str]) -> None:
    padded = (cell.rjust(6 if title == "ratio" else max(len(title), 11)) for title, cell in zip(COLUMNS, cells))
    print(name.ljust(name_width), *padded, sep="  ", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", type=parse_case, metavar="PATH:METAPATH:WALKS", help="default: generated graphs")
    parser.add_argument("--hetvec", default="hetvec", help="path of the program")
    parser.add_argument(
        "--peer",
        type=shlex.split,
        help="a one-thread trainer, called as PEER GRAPH METAPATH OUT --walks N, that prints JSON with tokens_per_second",
    )
    parser.add_argument("--peer-has-threads", action="store_true", help="call --peer again with --threads 2")
    options = parser.parse_args()
    gensim = [sys.executable, "-B", str(Path(__file__).with_name("gensim_skipgram.py")), f"--hetvec={options.hetvec}"]

    with tempfile.TemporaryDirectory() as folder:
        cases = options.cases or [generate(options.hetvec, Path(folder), *size) for size in GENERATED]
        names = [Path(case.graph).resolve().name for case in cases]
        width = max(len(name) for name in ["graph", *names])
        print(f"Tokens per second on 1 and 2 threads. The peer is {shlex.join(options.peer or ['gensim'])}.")
        print(f"Dimension {DIM}, length {LENGTH}, window {WINDOW}, {NEGATIVES} negatives, one pass, no subsampling.\n")
        print_row("graph", width, COLUMNS)
        for name, case in zip(names, cases):
            cells = compare(options.hetvec, options.peer or gensim, options.peer_has_threads or not options.peer, case)
            print_row(name, width, cells)


if __name__ == "__main__":
    main()
