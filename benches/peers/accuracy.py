#!/usr/bin/env python3
"""Scores `pellicle segment` on a folder of tasks, and prints the tables of docs/accuracy.md.

The README beside this file describes the folder. Options after `--` go to Pellicle.
"""

import argparse
import csv
import json
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

import overlap
from tables import print_table

STARTS = ["seed", "box", "mask", "click", "section", "diameter", "none"]
PRESETS = {
    "brain_mri": "brain",
    "nuclei_2d": "nuclei",
    "nuclei_3d": "nuclei",
    "cells_3d": "membranes",
}
TUNED_ON = Path(__file__).with_name("tuned_on.txt").read_text().split()
POOR_DICE, GOOD_DICE = 0.5, 0.85


@dataclass(frozen=True)
class Score:
    """Of one task from one start: Dice, or detection F1 for many objects with no start."""

    task: str
    start: str
    is_f1: bool
    quality: float
    is_single: bool
    converged: bool
    peers: dict[str, float]


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("tasks", type=Path, help="a folder with a tasks.json")
    add("--program", type=Path, default="target/release/pellicle", help="default: %(default)s")
    add("--start", choices=STARTS, action="append", help="only from this kind of start")
    add("--only", default="", metavar="PATTERN", help="only the tasks whose names hold this")
    add("--trained-on", action="store_true", help="also tasks that the network was trained on")
    add("--no-presets", action="store_true", help="name no preset for the kind of image")
    add("--by-task", action="store_true", help="also print a row for each task")
    own = sys.argv[1 : sys.argv.index("--") if "--" in sys.argv else None]
    return parser.parse_args(own, argparse.Namespace(extra=sys.argv[len(own) + 2 :]))


def score(
    name: str, task: dict[str, Any], start: str, peers: dict[str, Any], options: argparse.Namespace
) -> Score:
    reference = overlap.read(options.tasks / task["truth"]).astype(int)
    is_wanted = np.isin(reference, task["labels"])
    reference = reference * is_wanted if task["many"] else is_wanted.astype(int)
    is_f1 = start == "none" and task["many"]

    command = [options.program, "segment", options.tasks / task["image"], "--quiet", *options.extra]
    command += [] if "--device" in options.extra else ["--device", "cpu"]
    if start == "diameter":
        command += ["--line", task["starts"][start]]
    elif start != "none":
        command += ["--from", options.tasks / task["starts"][start]]
    if task["kind"] in PRESETS and not options.no_presets:
        command += ["--preset", PRESETS[task["kind"]]]
        command += ["--object", task["object"]] if "object" in task else []
    quality, converged = 0.0, False
    with tempfile.TemporaryDirectory() as folder:
        run = subprocess.run([*command, "-o", folder], capture_output=True, text=True, check=False)
        if written := next(Path(folder).glob("labels.*"), None):
            labels = overlap.read(written)
            quality = (
                overlap.detection_f1(labels, reference)
                if is_f1
                else overlap.mean_dice(labels, reference, np.unique(reference[is_wanted]).tolist())
            )
            with Path(folder, "objects.csv").open(encoding="utf-8-sig") as table:
                converged = all(row["status"] == "converged" for row in csv.DictReader(table))
        else:
            print(f"{name} from {start} counts as 0: {run.stderr.strip()}", file=sys.stderr)
    theirs = {peer: result.get("f1", result["dice"]) for peer, result in peers.items()}
    return Score(name, start, is_f1, quality, not task["many"], converged, theirs)


def summary(scores: list[Score]) -> list[str]:
    """The count, Pellicle's mean, and the mean of the peer that is best over all these tasks."""
    everywhere = set.intersection(*(set(one.peers) for one in scores))
    means = [(fmean(one.peers[peer] for one in scores), peer) for peer in everywhere]
    best = "{:.3f} ({})".format(*max(means)) if means else ""
    return [str(len(scores)), f"{fmean(one.quality for one in scores):.3f}", best]


def report(title: str, scores: list[Score]) -> None:
    print(f"{title}\n")
    groups: dict[str, list[Score]] = {}
    for one in scores:
        groups.setdefault(f"{one.start}, {'F1' if one.is_f1 else 'Dice'}", []).append(one)
    rows = [[start, *summary(group)] for start, group in groups.items()]
    print_table(["Start", "Tasks", "Pellicle", "Best single peer"], rows)
    single = [one for one in scores if one.is_single]
    for words, some in [
        (f"under {POOR_DICE}", [one for one in single if one.quality < POOR_DICE]),
        (f"over {GOOD_DICE}", [one for one in single if one.quality > GOOD_DICE]),
    ]:
        flagged = sum(not one.converged for one in some)
        print(f"Single objects with a Dice {words}: {flagged} of {len(some)} were not `converged`.")
    print()


def report_by_task(scores: list[Score]) -> None:
    """Each cell is Pellicle / the best peer on that task."""
    rows = {one.task: dict.fromkeys(STARTS, "") for one in scores}
    for one in scores:
        beside = f" / {max(one.peers.values()):.2f}" if one.peers else ""
        rows[one.task][one.start] = f"{one.quality:.2f}{beside}"
    print_table(["Task", *STARTS], [[task, *cells.values()] for task, cells in rows.items()])


def main() -> None:
    options = parse()
    tasks = json.loads((options.tasks / "tasks.json").read_text())
    recorded = options.tasks / "peers.json"
    peers = json.loads(recorded.read_text()) if recorded.exists() else {}
    has_prior = "--prior" in options.extra
    scores = [
        score(name, task, start, peers.get(name, {}).get(start, {}), options)
        for start in options.start or STARTS
        for name, task in tasks.items()
        if re.search(options.only, name) and not task.get("weak_edges")
        if options.trained_on or not task.get("trained_on")
        if start in task["starts"] or (start == "none" and (task["kind"] in PRESETS or has_prior))
    ]
    report("All tasks", scores)
    if held_out := [one for one in scores if one.task not in TUNED_ON]:
        report("Those that played no part in tuning", held_out)
    if options.by_task:
        report_by_task(scores)


if __name__ == "__main__":
    main()
