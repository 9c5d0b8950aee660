"""Each member of a stacked layer computes what the `torch.nn` layer does."""

import pytest
import torch
from torch import nn

from ipocast.training import layers

MEMBERS = 3


@pytest.fixture
def days():
    torch.manual_seed(0)
    return torch.randn(MEMBERS, 7, 5, 8)


def copy(linear, member, weight, bias):
    weight.data, bias.data = linear.weight[member].T.detach(), linear.bias[member, 0].detach()


@pytest.mark.parametrize(("ours", "theirs"), [(layers.GRU, nn.GRU), (layers.LSTM, nn.LSTM)])
def test_recurrent_layers(days, ours, theirs):
    stack = ours(MEMBERS, 8, 6)
    for member in range(MEMBERS):
        plain = theirs(8, 6, batch_first=True)
        copy(stack.entry, member, plain.weight_ih_l0, plain.bias_ih_l0)
        copy(stack.loop, member, plain.weight_hh_l0, plain.bias_hh_l0)
        torch.testing.assert_close(stack(days)[member], plain(days[member])[0][:, -1])


def test_encoder_layer(days):
    stack = layers.EncoderLayer(MEMBERS, 8, 4, 16, 0.0)
    for parameter in stack.parameters():
        nn.init.normal_(parameter, std=0.4)
    for member in range(MEMBERS):
        plain = nn.TransformerEncoderLayer(8, 4, 16, 0.0, "gelu", batch_first=True)
        attention = plain.self_attn
        copy(stack.attend, member, attention.in_proj_weight, attention.in_proj_bias)
        for own, other in (
            (stack.merge, attention.out_proj),
            (stack.feed[0], plain.linear1),
            (stack.feed[3], plain.linear2),
        ):
            copy(own, member, other.weight, other.bias)
        for own, other in ((stack.first_norm, plain.norm1), (stack.second_norm, plain.norm2)):
            other.weight.data, other.bias.data = own.weight[member, 0], own.bias[member, 0]
        torch.testing.assert_close(stack(days)[member], plain(days[member]))


def test_dropout_drops_its_share_independently_and_keeps_the_mean():
    torch.manual_seed(0)
    drop, ones = layers.Dropout(0.3), torch.ones(100_001, 5)
    dropped = drop(ones)
    assert dropped.unique().tolist() == pytest.approx([0, 1 / 0.7])
    assert dropped.mean(0).tolist() == pytest.approx([1] * 5, abs=0.01)
    torch.testing.assert_close(dropped.T.corrcoef(), torch.eye(5), atol=0.02, rtol=0)
    assert drop.eval()(ones).equal(ones)
