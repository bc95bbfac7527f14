"""Calls that a NumPy newer than the one installed would warn of, on the user's terminal."""

import ast
from pathlib import Path

PACKAGE = Path(__file__).parent.parent / "ner_cli"


def is_python_number(node):
    if isinstance(node, ast.UnaryOp):
        return is_python_number(node.operand)
    if isinstance(node, ast.Call):
        return ast.unparse(node.func) in ("len", "int", "float")
    return isinstance(node, ast.Constant)


def test_np_append_is_given_no_bare_python_number():
    calls = [
        (f"{path.name}:{node.lineno}", node.args[:2])
        for path in PACKAGE.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.Call) and ast.unparse(node.func) == "np.append"
    ]
    assert calls
    assert [where for where, args in calls if any(map(is_python_number, args))] == []
