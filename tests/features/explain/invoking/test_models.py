"""Traces against real forward passes."""

import contextlib
import copy
import dataclasses
import itertools
import warnings

import numpy as np
import pytest
import torch
from torch import nn
from torch._subclasses import FakeTensorMode
from torch.nn.functional import scaled_dot_product_attention as attention

from arraylens import explain
from tests.features.explain.invoking.traces import Apply, arrays_in, check_trace, really, shown


def convolutional():
    return nn.Sequential(
        *(nn.Conv2d(3, 8, 3, padding=1), nn.BatchNorm2d(8), nn.ReLU(inplace=True), nn.MaxPool2d(2)),
        nn.Sequential(nn.Conv2d(8, 8, 3, groups=4), nn.GroupNorm(2, 8), nn.Dropout()),
        *(nn.Flatten(), nn.Linear(8 * 6 * 6, 10)),
    )


MODELS = {
    "convolutional": (convolutional, [(4, 3, 16, 16)]),
    "lstm": (lambda: nn.LSTM(5, 7, 2, bidirectional=True), [(6, 2, 5)]),
    "gru": (lambda: nn.GRU(5, 7, batch_first=True), [(2, 3, 5)]),
    "transformer": (
        lambda: nn.Transformer(8, 2, 1, 1, 16, batch_first=True),
        [(2, 5, 8), (2, 3, 8)],
    ),
}
CONTEXTS = {
    "plain": contextlib.nullcontext,
    "no_grad": torch.no_grad,
    "inference": torch.inference_mode,
    "autocast": lambda: torch.autocast("cpu", torch.bfloat16),
}


@pytest.mark.parametrize("context", CONTEXTS)
@pytest.mark.parametrize("name", MODELS)
def test_each_layer_gives_what_it_does_in_a_real_pass(name, context):
    build, shapes = MODELS[name]
    for training, dtype in ((True, torch.float32), (False, torch.float32), (False, torch.float64)):
        batch = [torch.rand(shape, dtype=dtype) for shape in shapes]
        with CONTEXTS[context]():
            check_trace("model(*batch)", {"model": build().train(training), "batch": batch})


LAYERS = [
    (nn.Linear(4, 2), (3, 4)),
    (nn.Linear(4, 2, bias=False), (2, 3, 4)),
    (nn.Bilinear(4, 4, 2), (3, 4), (3, 4)),
    (nn.Conv1d(4, 4, 3, groups=2, bias=False), (2, 4, 9)),
    (nn.ConvTranspose2d(2, 3, 3, 2, 1, 1), (1, 2, 4, 4)),
    (nn.BatchNorm1d(4), (3, 4)),
    (nn.InstanceNorm1d(4, affine=True), (3, 4, 5)),
    (nn.LayerNorm(4), (3, 4)),
    (nn.RMSNorm(4), (3, 4)),
    (nn.GroupNorm(2, 4), (3, 4)),
    (nn.PReLU(), (3, 4)),
    (nn.Embedding(5, 4), (3,)),
    (nn.AvgPool2d(3, padding=1), (1, 2, 4, 4)),
    (nn.AdaptiveAvgPool2d(3), (1, 2, 4, 4)),
    (nn.Upsample(scale_factor=2, mode="bilinear"), (1, 2, 4, 4)),
    (nn.Softmax(1), (3, 4)),
    (nn.GELU(), (3, 4)),
    (nn.ReflectionPad1d(1), (3, 4)),
    (nn.Dropout(), (3, 4)),
    (nn.MSELoss(), (3, 4), (3, 4)),
    (nn.BCELoss(), (3, 4), (3, 4)),
    (nn.BCEWithLogitsLoss(), (3, 4), (3, 4)),
    (nn.CrossEntropyLoss(), (3, 4), (3,)),
    (Apply(lambda q, k: attention(q, k, k)), (1, 2, 3, 4), (1, 2, 3, 4)),
    (Apply(lambda x, m: x.masked_fill(m, -1e9)), (3, 4), (3, 4)),
]  # fmt: skip


@pytest.mark.parametrize(("layer", "shapes"), [(x[0], x[1:]) for x in LAYERS], ids=str)
def test_the_real_kernels_decide_which_dtypes_a_layer_takes(layer, shapes):
    dtypes = (torch.float32, torch.float64, torch.float16, torch.int64, torch.uint8, torch.bool)
    pairs = itertools.product(dtypes[:3], dtypes) if shapes[1:] else zip(dtypes)
    for chosen in pairs:
        batch = [
            torch.ones(shape, dtype=dtype) for shape, dtype in zip(shapes, chosen, strict=True)
        ]
        namespace = {"layer": copy.deepcopy(layer), "batch": batch}
        found = explain("layer(*batch)", namespace)
        if found.unknown:
            assert "Only the real" in found.unknown
            continue
        real = really("layer(*batch)", namespace)[1]
        if isinstance(real, Exception):
            assert (found.error and found.error.type) == type(real).__name__, (chosen, real)
        else:
            assert found.result, (chosen, found.error)
            assert shown(found.result) == arrays_in(real), chosen


IMAGES = torch.ones(2, 3, 16, 16)


@pytest.mark.parametrize(
    ("batch", "cause", "fix"),
    [
        (IMAGES.double(), "(Conv2d): x is float64, but its weight is float32.", "net(x.float())"),
        (IMAGES.numpy(), "net[0] (Conv2d): x is not a tensor.", "net(torch.from_numpy(x))"),
        (IMAGES.byte().movedim(1, 3), "x is uint8", "net(x.float().permute(0, 3, 1, 2))"),
        (IMAGES[:, :1], "it has in_channels=3, while x is float32[2, 1, 16, 16].", None),
        (IMAGES[0].movedim(0, 2), "in_channels=3", "net(x.permute(2, 0, 1)[None])"),
        (IMAGES[0], "net[1] (BatchNorm2d)", "net(x[None])"),
        (IMAGES[..., :8], "in_features=288, while the input is float32[2, 96].", None),
    ],
)
def test_the_failing_layer_is_named_with_the_cause_and_a_fix(batch, cause, fix):
    found = check_trace("net(x)", {"net": convolutional(), "x": batch, "torch": torch})
    assert cause in found.error.cause
    assert found.layers[-1].output is None
    assert [each.fix for each in found.fixes] == ([fix] if fix else [])


@pytest.mark.parametrize(
    "source",
    [
        "transformer(x, x, tgt_mask=causal, src_key_padding_mask=padding)",
        "transformer.encoder(x, mask=causal)",
        "averaging(x)",
        "sampling(x)",
    ],
)
def test_the_values_that_torchs_own_layers_read_do_not_stop_a_trace(source):
    namespace = {"x": torch.ones(2, 3, 8), "padding": torch.zeros(2, 3).bool()}
    namespace["transformer"] = MODELS["transformer"][0]().eval()
    namespace["causal"] = nn.Transformer.generate_square_subsequent_mask(3)
    namespace["averaging"] = nn.BatchNorm1d(3, momentum=None)
    namespace["sampling"] = Apply(lambda x: torch.distributions.Normal(x, 1).log_prob(x))
    assert check_trace(source, namespace).result


@pytest.mark.parametrize("batch_first", [False, True])
@pytest.mark.parametrize("cls", [nn.RNN, nn.GRU, nn.LSTM])
def test_a_recurrent_layer_is_traced_at_any_length_with_its_real_strides(cls, batch_first):
    layer, x = cls(3, 4, 2, batch_first=batch_first, bidirectional=True), torch.ones(5, 6, 3)
    namespace = {"layer": layer, "x": x, "endless": x[:1, :1].expand(2**20, 2**20, 3)}
    assert explain("layer(x)[0]", namespace).result.element_strides == layer(x)[0].stride()
    assert explain("layer(endless)[0]", namespace).result.shape == (2**20, 2**20, 8)


def test_a_numpy_result_is_refused_and_mended_like_a_numpy_variable():
    namespace = {"net": nn.Linear(3, 2), "x": np.ones((4, 3), "uint8"), "torch": torch}
    found = check_trace("net(x / 255)", namespace)
    assert found.fixes[0].fix == "net(torch.from_numpy((x / 255)).float())"
    namespace["net"] = Apply(lambda x: torch.ones(int(x.sum())))
    assert "needs the values" in explain("net(x / 255)", namespace).unknown


def test_a_dtype_that_only_the_fake_kernel_refuses_is_no_error():
    net = Apply(lambda x: torch._grouped_mm(x, x.mT))
    assert check_trace("net(x)", {"net": net, "x": torch.ones(2, 16, 16).bfloat16()}).result
    assert explain("net(x)", {"net": net, "x": torch.ones(2, 16, 16)}).error is None


def test_a_transform_inside_a_model_is_unknown():
    net = Apply(torch.vmap(torch.sum))
    assert "vmap" in explain("net(x)", {"net": net, "x": torch.ones(2, 3)}).unknown


def test_an_error_between_layers_has_the_real_kernels_message():
    namespace = {"net": Apply(lambda a, b: a + b), "x": torch.ones(4, 30), "y": torch.ones(20)}
    found = explain("net(x, y)", namespace)
    assert found.error.message == str(really("net(x, y)", namespace)[1])
    assert "x (4, 30) and y (20,) do not broadcast" in found.error.cause


def test_labels_are_mended_in_a_loss_around_a_model():
    namespace = {"net": nn.Linear(3, 5), "loss": nn.CrossEntropyLoss(), "x": torch.ones(2, 3)}
    found = check_trace("loss(net(x), y)", namespace | {"y": torch.ones(2)})
    assert found.fixes[0].fix == "loss(net(x), y.long())"


def test_the_wrong_device():
    with FakeTensorMode():
        far, weight = torch.ones(2, 3, 16, 16, device="cuda"), torch.ones(2, 16, device="cuda")
    there = nn.Linear(16, 2, bias=False)
    there._parameters["weight"] = weight
    namespace = {"net": convolutional(), "far": far, "there": there, "x": torch.ones(2, 16)}
    found = explain("net(far)", namespace)
    assert "net[0] (Conv2d): far is on cuda:0, but its weight is on cpu" in found.error.cause
    assert found.fixes[0].fix == "net(far.cpu())"
    assert "x is on cpu, but its weight is on cuda:0" in explain("there(x)", namespace).error.cause
    assert explain("there(far)", namespace).result.device == "cuda:0"


@pytest.mark.parametrize("move", [lambda x: x.cuda(), lambda x: x + torch.ones(2, device="cuda")])
def test_a_device_that_is_not_in_use_is_not_started(move, monkeypatch):
    monkeypatch.setattr(torch.backends.cuda, "is_built", lambda: True)
    monkeypatch.setattr(torch.cuda, "is_initialized", lambda: False)
    found = explain("net(x)", {"net": Apply(move), "x": torch.ones(2, requires_grad=True)})
    assert "starting cuda" in found.unknown


def test_activation_bytes_count_each_allocation_once():
    net = nn.Sequential(
        nn.Identity(), nn.Linear(4, 8), nn.ReLU(inplace=True), nn.Tanh(), nn.Flatten(0)
    )
    found = explain("net(x)", {"net": net, "x": torch.ones(10, 4)})
    assert [layer.activation_bytes for layer in found.layers] == [0, 320, 0, 320, 0, 0]
    assert [layer.path for layer in found.layers][-2:] == ["net[4]", "net"]
    assert found.activation_bytes == 640


def test_a_batch_that_no_memory_would_hold_is_traced():
    x = torch.ones(1, 3, 16, 16).expand(2**30, -1, -1, -1)
    found = explain("net(x * 2).softmax(1)", {"net": convolutional(), "x": x})
    assert found.result.shape == (2**30, 10)
    assert found.activation_bytes > 2**44


def caught(x):
    with contextlib.suppress(Exception):
        return x[: int(x.sum())]
    return x


@pytest.mark.parametrize(
    "function",
    [
        lambda x: x if x.sum() > 0 else x[0],
        lambda x: x[x > 0],
        lambda x: x.tolist(),
        lambda x: np.asarray(x),
        lambda x: f"{x.sum():.2f}",
        lambda x: torch.unique(x),
        caught,
    ],
)
def test_what_depends_on_values_is_unknown_with_the_layer(function):
    net = nn.Sequential(nn.ReLU(), nn.Sequential(Apply(function), nn.Identity()))
    found = explain("net(x)", {"net": net, "x": torch.ones(3)})
    assert "net[1][0] (Apply)" in found.unknown
    assert "values" in found.unknown
    assert [layer.path for layer in found.layers] == ["net[0]", "net[1][0]"]


def test_a_scripted_module_is_unknown_and_a_compiled_one_is_not_compiled():
    def backend(*_):
        raise AssertionError

    with warnings.catch_warnings(action="ignore"):
        net = nn.Sequential(nn.ReLU(), torch.jit.script(nn.Linear(3, 2)))
    namespace = {"net": net, "x": torch.ones(3)}
    namespace["compiled"] = torch.compile(nn.Linear(3, 2), backend=backend)
    assert explain("net(x)", namespace).unknown.startswith("net[1] is TorchScript")
    assert explain("compiled(x)", namespace).result.shape == (2,)


@pytest.mark.parametrize("context", CONTEXTS)
def test_lazy_layers_are_traced_and_stay_lazy(context):
    net = nn.Sequential(nn.LazyConv2d(4, 3), nn.LazyBatchNorm2d(), nn.Flatten(), nn.LazyLinear(3))
    before = repr(net), [id(weight) for weight in net.state_dict(keep_vars=True).values()]
    namespace = {"net": net, "x": IMAGES, "other": IMAGES[:, :1, :9]}
    with CONTEXTS[context]():
        assert explain("net(other)", namespace).hazards == ()
        assert (repr(net), [*map(id, net.state_dict(keep_vars=True).values())]) == before
        assert check_trace("net(x)", namespace).steps[0].rule.startswith("It runs 4 layers")


@pytest.mark.parametrize(
    "layer", [lambda: nn.LazyConv2d(4, 3), lambda: nn.LazyLinear(3), nn.LazyBatchNorm2d]
)
def test_a_lazy_layers_weights_are_named_as_they_are_once_it_has_run(layer):
    namespace = {"net": nn.Sequential(layer()), "x": IMAGES.double()}
    found = explain("net(x)", namespace)
    namespace["net"](IMAGES)
    assert found.error == check_trace("net(x)", namespace).error
    assert "but its " in found.error.cause


@dataclasses.dataclass
class Scores:
    logits: torch.Tensor


def test_the_attributes_of_a_result_are_followed_or_unknown():
    namespace = {"x": torch.ones(2, 3), "scoring": Apply(lambda x: Scores(x * 2))}
    namespace["sampling"] = Apply(lambda x: torch.distributions.Normal(x, 1))
    found = explain("scoring(x).logits.sum(0)", namespace)
    assert (found.result.shape, found.activation_bytes) == ((3,), 24)
    assert explain("sampling(x).loc", namespace).unknown


class Flattening(nn.Module):
    def forward(self, x):
        features = x.relu()
        return features.view(-1, 400)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (
            "flattening(x)",
            "flattening (Flattening): features (2, 3) has 6 elements of float32. "
            "The line is `return features.view(-1, 400)`.",
        ),
        ("norm(x[:1])", "norm (BatchNorm1d): x[:1] is float32[1, 3]."),
        ("recurrent(x)", "recurrent[1] (Linear)."),
        ("loss(y, x)", "loss (CrossEntropyLoss): y is int64[2] and x is float32[2, 3]."),
    ],
)
def test_a_cause_blames_only_what_is_at_fault(source, cause):
    namespace = {"x": torch.ones(2, 3), "y": torch.ones(2).long(), "flattening": Flattening()}
    namespace |= {"norm": nn.BatchNorm1d(3), "loss": nn.CrossEntropyLoss()}
    namespace["recurrent"] = nn.Sequential(nn.LSTM(3, 4), nn.Linear(4, 2))
    assert check_trace(source, namespace).error.cause == f"It fails in {cause}"


def test_a_loss_that_broadcasts_its_target_is_a_hazard():
    namespace = {"loss": nn.MSELoss(), "x": torch.ones(4, 1), "y": torch.ones(4)}
    assert [hazard.code for hazard in explain("loss(x, y)", namespace).hazards] == [
        "loss-broadcast"
    ]
    assert explain("loss(x[:, 0], y)", namespace).hazards == ()


def test_a_models_own_hooks_and_forward_method_count():
    net = nn.Linear(3, 2)
    net.register_forward_hook(lambda _, __, output: output.double())
    namespace = {"net": net, "x": torch.ones(3)}
    assert explain("net(x)", namespace).result.dtype.name == "float64"
    assert explain("net.forward(x)", namespace).result.dtype.name == "float32"


@pytest.mark.gpu
def test_on_cuda():
    namespace = {"net": convolutional().cuda(), "x": torch.ones(2, 3, 16, 16)}
    assert check_trace("net(x)", namespace).fixes
    check_trace("net(x.cuda().double())", namespace)
    with torch.autocast("cuda"):
        assert check_trace("net(x.cuda())", namespace).result.dtype.name == "float16"
