"""Runs an expression, and the ONNX model made from it, on the same values."""

import ast
import warnings

import numpy as np
import onnx
import onnxruntime
import torch

from arraylens import explain

OPTIONS = onnxruntime.SessionOptions()
OPTIONS.intra_op_num_threads, OPTIONS.log_severity_level = 1, 4


def session_for(model):
    onnx.checker.check_model(model, full_check=True)
    return onnxruntime.InferenceSession(model.SerializeToString(), OPTIONS)


def as_numpy(value):
    return np.array(
        value.numpy(force=True) if isinstance(value, torch.Tensor) else value, order="C"
    )


def check_export(source, namespace):
    """Raises InputError if the export is refused, and AssertionError if it is wrong."""
    namespace = {"np": np, "torch": torch, **namespace}
    model = explain(source, namespace).to_onnx()
    session = session_for(model)
    feeds = {given.name: as_numpy(eval(given.name, namespace)) for given in session.get_inputs()}
    outputs = session.run(None, feeds)
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        if isinstance(statement := ast.parse(source).body[0], ast.AugAssign):
            exec(source, namespace)
            source = ast.unparse(statement.target)
        real = eval(source, namespace)
    for ours, theirs in zip(outputs, map(as_numpy, real if outputs[1:] else [real]), strict=True):
        assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape), source
        if ours.dtype.kind == "f":
            tolerance = 16 * np.finfo(ours.dtype).eps
            np.testing.assert_allclose(ours, theirs, tolerance, tolerance, err_msg=source)
        else:
            np.testing.assert_array_equal(ours, theirs, err_msg=source)
    return model
