"""A trace of a public model, with its own tokenizer's output."""

import re

import torch
import transformers

from arraylens import explain
from tests.features.explain.invoking.traces import check_trace


def test_a_hugging_face_model_with_its_tokenizers_output():
    name = "sentence-transformers/all-MiniLM-L6-v2"
    model = transformers.AutoModel.from_pretrained(name)
    tokenize = transformers.AutoTokenizer.from_pretrained(name)
    texts = ["Will this input fit?", "Yes."]
    namespace = {"model": model, "batch": tokenize(texts, padding=True, return_tensors="pt")}
    namespace |= {"arrays": tokenize(texts, padding=True, return_tensors="np"), "torch": torch}
    namespace["long"] = torch.ones(1, 600, dtype=torch.int64)
    found = check_trace("model(**batch)", namespace)
    assert "model.encoder.layer[5].output.dense" in [layer.path for layer in found.layers]
    assert explain("model(**batch).last_hidden_state.mean(1)", namespace).result.shape == (2, 384)
    assert found.hazards == ()
    assert re.search(r"layer\[1\] to \[5\] +BertLayer +as the one before", repr(found))
    assert "layer[3]" not in repr(found)
    pooled = "model(**batch)[0] * batch.attention_mask.unsqueeze(-1)"
    assert (explain(pooled, namespace).result.ndim, explain(pooled, namespace).hazards) == (3, ())
    assert "(2, 7)" in repr(explain("batch.input_ids.shape", namespace))
    inner = explain("model.pooler.dense(torch.ones(384).double())", namespace)
    assert inner.layers[0].path == "model.pooler.dense"
    assert inner.fixes[0].fix == "model.pooler.dense(torch.ones(384).float())"
    check_trace("model(batch['input_ids'], output_hidden_states=True)", namespace)
    namespace["row"] = namespace["batch"].input_ids[0]
    assert check_trace("model(row)", namespace).fixes[0].fix == "model(row[None])"
    assert check_trace("model(long[0])", namespace).fixes == ()
    assert check_trace("model(batch)", namespace).fixes[0].fix == "model(**batch)"
    assert check_trace("model(**arrays)", namespace).fixes
    assert check_trace("model(batch['input_ids'].float())", namespace).fixes
    assert "model.embeddings" in check_trace("model(long)", namespace).error.cause
