import numpy as np
import pytest
import torch

from arcadeq.agent.hardware import Hardware, choose_hardware
from arcadeq.agent.network import QNetwork
from arcadeq.agent.patches import to_patches, to_patches_in_torch
from arcadeq.agent.torsos import TORSOS
from arcadeq.settings.schema import ComputeSettings
from rig import blueprint

CPU = torch.device("cpu")
STACKS = np.random.default_rng(0).integers(256, size=(3, 4, 84, 84), dtype=np.uint8)


def q_values(values, previous=(0, 0, 0), bf16=False):
    torch.manual_seed(0)
    plan = blueprint("mario", values)
    network, side = QNetwork(plan, Hardware(CPU, bf16)), plan.stack_shape[-1]
    return network(network.prepare(STACKS[..., :side, :side], np.array(previous, np.int32))).detach()


@pytest.mark.parametrize("stride", [2, 3, 4])
@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float32])
def test_patches_are_a_strided_convolution_on_any_device(stride, dtype):
    stacks, weight = torch.from_numpy(STACKS), torch.randn(5, 4, 4, 4, dtype=torch.float64)
    patches = to_patches(stacks, stride, 140, dtype)
    assert torch.equal(patches, to_patches_in_torch(stacks, stride, 140, dtype))
    expected = torch.nn.functional.conv2d((stacks.double() - 140) / 64, weight, stride=stride)
    torch.testing.assert_close((patches.double() @ weight.flatten(1).T).permute(0, 3, 1, 2), expected)


@pytest.mark.parametrize("side", [84, 83, 36])
def test_the_nature_torso_is_the_paper_s_convolutions(side):
    torso, stacks = TORSOS["nature"](4), torch.from_numpy(STACKS[..., :side, :side])
    expected = (stacks.float() - 140) / 64
    for layer, stride in zip(list(torso)[::2], (4, 2, 1), strict=True):
        expected = torch.nn.functional.conv2d(expected, layer.weight, layer.bias, stride).relu()
    torch.testing.assert_close(torso(torso.prepare(stacks, 140, torch.float32)), expected)


def test_the_quick_relu_of_bf16_has_torch_s_values_and_gradient():
    inputs, weights = torch.randn(2, 1000, dtype=torch.bfloat16, generator=torch.manual_seed(0))
    inputs.requires_grad_()
    ours, theirs = TORSOS["tiny"](4)[1](inputs.clone()), inputs.relu()
    assert torch.equal(ours, theirs)
    assert torch.equal(*(torch.autograd.grad(outputs, inputs, weights)[0] for outputs in (ours, theirs)))


@pytest.mark.parametrize("network", TORSOS)
@pytest.mark.parametrize("dueling", [True, False])
def test_bf16_is_close_to_fp32(network, dueling):
    values = {"agent.network": network, "agent.dueling": dueling, "agent.value_bins": 0}
    exact, quick = q_values(values), q_values(values, bf16=True)
    assert (exact.shape, quick.dtype) == ((3, 13), torch.float32)
    assert 0 < (exact - quick).abs().max() < 0.1 * exact.abs().max()


@pytest.mark.parametrize("sees", [True, False])
def test_the_network_sees_its_previous_action(sees):
    values = {"agent.previous_action": sees}
    changed = (q_values(values) != q_values(values, previous=(0, 12, -1))).any(1)
    assert changed.tolist() == [False, sees, sees]


@pytest.mark.parametrize(("features", "bf16"), [("+avx2,-avx512bf16", False), ("+avx2,+avx512bf16", True)])
def test_bf16_needs_the_instructions(monkeypatch, features, bf16):
    monkeypatch.setattr("arcadeq.agent.hardware.get_host_cpu_features", lambda: features)
    assert choose_hardware(ComputeSettings(device="cpu")).bf16 == bf16
