"""A second device that computes on the CPU, and keeps the rules of the real ones.

As with CUDA, an operation can't take tensors from two devices, and NumPy can't read its tensors.
As with MPS, it has no float64, and no batch norm on channels-last. It says nothing of any GPU's
kernels or of autocast. Importing this registers the device for the whole process.
"""

from collections import Counter
from contextlib import contextmanager

import torch
from torch.overrides import TorchFunctionMode
from torch.utils import backend_registration
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

CPU = torch.device("cpu")
aten = torch.ops.aten
operations = Counter()  # those that ran on the device


class Backend(backend_registration._DummyBackendModule):
    def get_amp_supported_dtype(self):
        return [torch.float16, torch.bfloat16]

    def mem_get_info(self, device):
        return 2**30, 2**30


backend_registration._setup_privateuseone_for_python_backend("pretend", Backend())
DEVICE = torch.device("pretend", 0)


class OnDevice(torch.Tensor):
    """It claims to be on the device, and holds a CPU tensor."""

    __torch_function__ = torch._C._disabled_torch_function_impl

    def __new__(cls, held):
        if held.dtype == torch.float64:
            raise TypeError("The device has no float64")
        layout = {}
        if held.layout == torch.strided:
            layout = {"strides": held.stride(), "storage_offset": held.storage_offset()}
        tensor = cls._make_wrapper_subclass(
            cls, held.shape, dtype=held.dtype, device=DEVICE, **layout
        )
        tensor.held = held
        return tensor

    def __repr__(self):
        return f"OnDevice({self.held})"

    def tolist(self):
        return self.held.tolist()

    @classmethod
    def __torch_dispatch__(cls, operation, types, args=(), kwargs=None):
        return _dispatch(operation, args, kwargs or {})


def _check_rules(operation, args, tensors):
    # CUDA lets through copies, single numbers, and indices from the CPU into its own tensors.
    is_indexing = operation.overloadpacket in (aten.index, aten.index_put, aten.index_put_)
    may_mix = operation is aten.copy_.default or (is_indexing and isinstance(args[0], OnDevice))
    if not may_mix and len({isinstance(x, OnDevice) for x in tensors if x.ndim and x.numel()}) > 1:
        raise RuntimeError(f"Expected all tensors to be on the same device, in {operation}")
    if "batch_norm" in str(operation) and not args[0].is_contiguous():
        raise RuntimeError("Batch norm on channels-last gives wrong gradients")


def _dispatch(operation, args, kwargs):
    tensors = [x for x in tree_leaves((args, kwargs)) if isinstance(x, torch.Tensor)]
    destination = kwargs.get("device")
    is_bound_there = destination is not None and destination.type == DEVICE.type
    if not is_bound_there and not any(isinstance(x, OnDevice) for x in tensors):
        return operation(*args, **kwargs)
    _check_rules(operation, args, tensors)
    operations[operation.overloadpacket] += 1

    plain_args, plain_kwargs = tree_map_only(OnDevice, lambda x: x.held, (args, kwargs))
    result = operation(*plain_args, **plain_kwargs | ({"device": CPU} if destination else {}))
    if destination and not is_bound_there:
        return result
    given = {id(getattr(x, "held", x)): x for x in tensors}  # an in-place operation returns one
    return tree_map_only(
        torch.Tensor, lambda x: given[id(x)] if id(x) in given else OnDevice(x), result
    )


class _Operations(TorchDispatchMode):
    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        return _dispatch(operation, args, kwargs or {})


class _Constructors(TorchFunctionMode):
    """These three copy their data without passing the dispatcher."""

    def __torch_function__(self, function, types, args=(), kwargs=None):
        kwargs = kwargs or {}
        if function is torch.Tensor.new_tensor and isinstance(args[0], OnDevice):
            return OnDevice(args[0].held.new_tensor(*args[1:], **kwargs))
        if function in (torch.tensor, torch.sparse_csr_tensor) and kwargs.get("device") == DEVICE:
            plain_args = tree_map_only(OnDevice, lambda x: x.held, args)
            return OnDevice(function(*plain_args, **kwargs | {"device": CPU}))
        return function(*args, **kwargs)


@contextmanager
def pretending():
    operations.clear()
    with _Constructors(), _Operations():
        yield DEVICE
