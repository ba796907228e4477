"""The Python client with PyTorch. test_pytorch.py runs this module in a separate environment."""

import pytest
import torch

import tilecast

VALUES = torch.tensor([[1.0, 2.0, 0.0], [4.0, 0.5, 6.0]])


@pytest.mark.parametrize(
    "dtype",
    [
        torch.bfloat16,
        torch.bool,
        torch.complex64,
        torch.float16,
        torch.float32,
        torch.float8_e4m3fn,
        torch.float8_e5m2fnuz,
        torch.int64,
        torch.uint8,
    ],
    ids=str,
)
def test_dtype_and_values_are_preserved(client, dtype):
    for tensor in (VALUES.to(dtype), VALUES.to(dtype).T, VALUES.to(dtype)[0, 1]):
        assert f"torch.{client.transform(tensor).array.dtype}" == str(dtype)
        assert client.cast(tensor, torch.complex128).tolist() == tensor.tolist()


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16], ids=str)
def test_tensor_that_requires_grad(client, dtype):
    weights = torch.nn.Parameter(torch.ones(2, dtype=dtype))
    assert client.tile(weights, torch.tensor([2])).tolist() == [1, 1, 1, 1]
    stacked = client.transform([weights, weights * 2]).array
    assert (f"torch.{stacked.dtype}", stacked.tolist()) == (str(dtype), [[1, 1], [2, 2]])


def test_list_of_tensors_that_no_dtype_holds_is_rejected(client):
    with pytest.raises(tilecast.InvalidArgumentError, match="no dtype holds"):
        client.transform([torch.tensor(2**53 + 1), torch.tensor(0.5)])


@pytest.mark.parametrize("tensor", [VALUES.to_sparse(), VALUES.to("meta")], ids=["sparse", "meta"])
def test_tensor_without_dense_data_is_rejected(client, tensor):
    with pytest.raises(tilecast.InvalidArgumentError, match="cannot be converted to an array"):
        client.transform(tensor)


def test_lazy_conjugate_is_resolved(client):
    assert client.transform(torch.tensor([1j]).conj()).array.tolist() == [-1j]


def test_large_strided_tensor(client):
    tensor = torch.rand(2000, 1000).to(torch.bfloat16).T
    assert torch.equal(torch.from_numpy(client.cast(tensor, "float32")), tensor.float())


def test_batch_iterates_over_rows(client):
    assert [result.array.tolist() for result in client.batch(VALUES)] == VALUES.tolist()


def test_spec_from_pytorch_values(client):
    client.register_spec(tilecast.Spec("row", torch.float32, VALUES[0].shape, maximum=VALUES[1]))
    assert client.validate(VALUES[0], "row").report.violations[0].index == (1,)


class CastDataset(torch.utils.data.Dataset):
    def __init__(self, client):
        self.client = client

    def __len__(self):
        return 8

    def __getitem__(self, index):
        return self.client.cast([index], "float32")


@pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")
@pytest.mark.parametrize("start_method", ["fork", "forkserver", "spawn"])
def test_data_loader_workers(client, start_method):
    loader = torch.utils.data.DataLoader(
        CastDataset(client), 4, num_workers=2, timeout=300, multiprocessing_context=start_method
    )
    assert client.tile([1], [2]).tolist() == [1, 1]  # The parent connects before the workers start.
    results = client.batch(loader, tilecast.Cast("int8"))
    assert [result.array.ravel().tolist() for result in results] == [[0, 1, 2, 3], [4, 5, 6, 7]]
