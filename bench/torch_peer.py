"""Calls liboptgpu.so on PyTorch's tensors and stream, and times both libraries in turns."""

import ctypes
import statistics
from collections.abc import Callable

import torch

Action = Callable[[], object]

F32, F16, BF16, TF32, I8, I32, I4, BIT, BIPOLAR = range(1, 10)
ROW_MAJOR, NO_TRANS, TRANS = 101, 111, 112
PEAK_BYTES = 4002
TYPES = {"fp32": F32, "fp16": F16, "bf16": BF16, "tf32": TF32, "int8": I8}
DTYPES = {"fp32": torch.float32, "fp16": torch.float16, "bf16": torch.bfloat16, "tf32": torch.float32}

TURNS = 7
MILLISECONDS_PER_TURN = 10


def as_argument(value: object) -> object:
    if isinstance(value, torch.Tensor):
        return ctypes.c_void_p(value.data_ptr())
    if isinstance(value, float):
        return ctypes.c_double(value)
    return ctypes.c_int64(value) if isinstance(value, int) else value


class Optgpu:
    def __init__(self, path: str) -> None:
        self.library = ctypes.CDLL(path)
        self.library.optgpu_last_error.restype = ctypes.c_char_p
        self.ctx = ctypes.c_void_p()
        self.call("context_create", ctypes.byref(self.ctx), b"cuda")
        self.call("context_set_stream", self.ctx, ctypes.c_void_p(torch.cuda.current_stream().cuda_stream))

    def bind(self, name: str, *arguments: object) -> Action:
        function = getattr(self.library, f"optgpu_{name}")
        converted = [as_argument(argument) for argument in arguments]

        def run() -> None:
            if function(*converted) != 0:
                raise RuntimeError(self.library.optgpu_last_error().decode())

        return run

    def call(self, name: str, *arguments: object) -> None:
        self.bind(name, *arguments)()

    def peak_megabytes(self) -> float:
        value = ctypes.c_int64()
        self.call("context_get_statistic", self.ctx, PEAK_BYTES, ctypes.byref(value))
        return value.value / 1e6

    def close(self) -> None:
        self.library.optgpu_context_destroy(self.ctx)


def milliseconds_each(action: Action, calls: int) -> float:
    begin, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
    begin.record()
    for _ in range(calls):
        action()
    end.record()
    end.synchronize()
    return begin.elapsed_time(end) / calls


def time_in_turns(*actions: Action) -> list[float]:
    """The median milliseconds of one call in a queue of many, after a warm-up."""
    for action in actions:
        milliseconds_each(action, 1)
    calls = [1 + int(MILLISECONDS_PER_TURN / milliseconds_each(action, 1)) for action in actions]
    turns = [[milliseconds_each(action, count) for action, count in zip(actions, calls)] for _ in range(TURNS)]
    return [statistics.median(times) for times in zip(*turns)]


def distance(ours: torch.Tensor, theirs: torch.Tensor) -> float:
    return float((ours.float() - theirs.float()).norm() / theirs.float().norm())
