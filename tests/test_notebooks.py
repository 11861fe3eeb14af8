"""The example notebooks run in a real kernel, and arraylens finds what their text says it does."""

from pathlib import Path

import nbclient
import nbformat
import pytest

from tests.support.versions import since

NOTEBOOKS = Path(__file__).parent.parent / "notebooks"

# In pandas 2 all text is held as objects, so that is no finding.
OBJECTS = "Python objects in 1 column ('spend')" if since("pandas", "3") else "spend    object"

# For each `%describe` in turn, what it says, in this order.
SAID = {
    "table": [
        ["2,000 × 5", OBJECTS],
        ["In all: 200 NaN, 20 non-numeric."],
        ["pd.to_numeric(df.spend, errors='coerce').astype('float32')", "not exact"],
        [
            "float32 cannot hold 'plan' (category).",
            "pd.get_dummies(df)",
            "changes 1,999 of 2,000 values in `user_id`.",
        ],
        ["torch.from_numpy(features.astype(np.float32))", "float32[2000, 5]", "· exact"],
        ["220 NaN of 10,000, first at [0, 0]"],
        ["No NaN or inf in 2 values"],
    ],
    "training": [
        ["1 inf of 32,768, first at [1234, 5]", "all NaN in 4 values and 4 gradients"],
        ["model[0].weight", "model[2].bias.grad", "No NaN, inf or missing values"],
        ["graph of scores frees 20.3 MiB", "scores[:] = [t.detach() for t in scores]"],
        ["scores\n  Deleting scores frees 80 B."],
        ["heads is permuted", "merged = heads.reshape(32, 10, 64)"],
        ["merged  float32[32, 10, 64]\n"],
    ],
}


@pytest.mark.parametrize("name", SAID)
def test_a_notebook_is_told_what_is_wrong(name, tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    notebook = nbformat.read(NOTEBOOKS / f"{name}.ipynb", 4)
    nbclient.execute(notebook, cwd=str(tmp_path), timeout=120)
    outputs = (output for cell in notebook.cells for output in cell.get("outputs", ()))
    shown = [text for output in outputs if (text := output.get("data", {}).get("text/plain"))]
    for text, phrases in zip(shown, SAID[name], strict=True):
        places = [text.find(phrase) for phrase in phrases]
        assert -1 not in places, text
        assert places == sorted(places), text


@pytest.mark.parametrize("path", sorted(NOTEBOOKS.glob("*.ipynb")), ids=lambda path: path.stem)
def test_a_notebook_is_saved_without_outputs(path):
    notebook = nbformat.read(path, 4)
    nbformat.validate(notebook)
    assert not any(cell.get("outputs") for cell in notebook.cells)
