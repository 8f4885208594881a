"""Everyday operations on small arguments, beside CPython: sweep.py BINARY [WORD...]

Each operation in sweep.txt is repeated in a function's loop, and its twin must give the same
answer. The figures are the CPU time of one turn of that loop. With words, only the operations that
have one in their form or their heading are timed.
"""

import ast
import math
import resource
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from statistics import geometric_mean
from typing import Any, NamedTuple

# How long each loop is to run, in seconds.
LONG_ENOUGH = 0.06

LISP_DEFINITIONS = """
(defstruct point x y)
(defstruct tally (sum 0 :type fixnum) (count 0 :type fixnum))
(defclass box () ((width :initarg :width :accessor width) (height :initarg :height)))
(defclass crate (box) ())
(defmethod area ((it box)) (with-slots (width height) it (* width height)))
(defmethod area ((it crate)) (+ 1 (call-next-method)))
(defmethod scale ((it box) (factor integer)) (* factor (width it)))
(defun plain (a b) (+ a b))
(defun keyed (a &key (by 1) (times 1)) (+ a (* by times)))
"""

PYTHON_DEFINITIONS = """
import io, math, random, re
from fractions import Fraction
from functools import cmp_to_key
class Point:
    def __init__(self, x, y): self.x = x; self.y = y
class Box:
    def __init__(self, width, height): self.width = width; self.height = height
    def area(self): return self.width * self.height
    def scale(self, factor): return factor * self.width
class Crate(Box):
    def area(self): return 1 + super().area()
def plain(a, b): return a + b
def keyed(a, by=1, times=1): return a + by * times
def written(text, letter):
    out = io.StringIO(); out.write(text); out.write(letter)
    return out.getvalue()
def caught():
    try: raise ValueError("no")
    except ValueError: return 1
"""


class Row(NamedTuple):
    heading: str
    lisp: str
    python: str


def read_rows() -> list[Row]:
    rows, heading = [], ""
    for line in Path(__file__).with_suffix(".txt").read_text().splitlines():
        if line.startswith("["):
            heading = line.strip("[]")
        elif line and not line.startswith("#"):
            rows.append(Row(heading, *line.split(" | ", 1)))
    return rows


def per_turn(seconds_for: Callable[[int], float]) -> float:
    """The nanoseconds of one turn: what a long loop takes beyond a loop of one."""
    overhead, turns = min(seconds_for(1), seconds_for(1)), 10_000
    while (taken := seconds_for(turns) - overhead) < LONG_ENOUGH:
        turns = int(turns * min(20, 1.3 * LONG_ENOUGH / max(taken, 1e-6)))
    return taken / turns * 1e9


def time_ours(binary: str, form: str, variables: list[Row]) -> tuple[float, str]:
    bindings = " ".join(f"({row.lisp})" for row in variables)
    printed = []

    def seconds_for(turns: int) -> float:
        loop = f"(let* ({bindings}) (princ {form}) (dotimes (turn {turns}) {form}) (terpri))"
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        done = subprocess.run(
            [binary, "--eval", LISP_DEFINITIONS + loop],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            env={"AGENT_MEMORY": "/dev/null"},
            check=False,
        )
        assert done.returncode == 0, f"{form} failed: {done.stdout}{done.stderr}"
        printed.append(done.stdout.split("\n")[0])
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before

    return per_turn(seconds_for), printed[0]


def time_twin(code: str, variables: list[Row]) -> tuple[float, object]:
    """The answer is None if the twin ends in a statement."""
    bindings = "; ".join(f"{row.lisp.split()[0]} = {row.python}" for row in variables)
    statements = ast.parse(code).body
    if isinstance(last := statements[-1], ast.Expr):
        statements[-1] = ast.Return(last.value)
    once = ast.unparse(ast.Module(statements, [])).replace("\n", "\n ")
    names: dict[str, Any] = {}
    source = f"""{PYTHON_DEFINITIONS}
def once():\n {bindings}\n {once}
def repeat(turns):\n {bindings}\n for turn in range(turns):\n  {code}"""
    exec(source, names)  # noqa: S102, as the twins are a part of this benchmark

    def seconds_for(turns: int) -> float:
        before = time.process_time()
        names["repeat"](turns)
        return time.process_time() - before

    return per_turn(seconds_for), names["once"]()


def as_lisp(value: object) -> str:
    if isinstance(value, list | tuple):
        return f"({' '.join(map(as_lisp, value))})"
    return str(value)


def agrees(printed: str, answer: object) -> bool:
    if isinstance(answer, bool):
        return answer == (printed != "NIL")
    if isinstance(answer, float):
        return math.isclose(float(printed), answer)
    return answer is None or printed.removeprefix("#") == as_lisp(answer)


def main(binary: str, *words: str) -> None:
    rows = read_rows()
    variables = [row for row in rows if row.heading == "variables"]
    ratios = {}
    print(f"{'one operation':70}{'ours, ns':>9}{'Python, ns':>11}{'x Python':>10}")
    for heading, form, twin in rows[len(variables) :]:
        if not words or any(word in form or word == heading for word in words):
            ours, printed = time_ours(binary, form, variables)
            theirs, answer = time_twin(twin, variables)
            assert agrees(printed, answer), f"a wrong answer in {form}: {printed}, not {answer}"
            ratios[form] = ours / theirs
            print(f"{form:70}{ours:9.0f}{theirs:11.0f}{ratios[form]:10.1f}", flush=True)
    print(f"geometric mean of {len(ratios):<72}{geometric_mean(ratios.values()):10.1f}")
    print("\nthe worst")
    for form in sorted(ratios, key=lambda form: -ratios[form])[:15]:
        print(f"{form:90}{ratios[form]:10.1f}")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(str(Path(sys.argv[1]).resolve()), *sys.argv[2:])
