"""What the source promises its reader."""

import ast
from collections import defaultdict
from pathlib import Path

import rosenblatt


def test_a_class_name_means_one_thing():
    homes = defaultdict(list)
    for path in Path(rosenblatt.__file__).parent.rglob("*.py"):
        for node in ast.parse(path.read_text(encoding="utf-8")).body:
            if isinstance(node, ast.ClassDef):
                homes[node.name].append(path.name)
    assert homes["Perceptron"] == ["estimators.py"]
    assert {name: files for name, files in homes.items() if len(files) > 1} == {}
