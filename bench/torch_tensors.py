"""Layer norm, attention, convolution, and packed and sparse products on an NVIDIA GPU, beside PyTorch.

Usage: torch_tensors.py path/to/liboptgpu.so
"""

import ctypes
import sys

import torch
import torch.nn.functional as functional
from torch.nn.attention import SDPBackend, sdpa_kernel

from torch_peer import BIPOLAR, DTYPES, I4, I32, NO_TRANS, ROW_MAJOR, TRANS, TYPES, Optgpu, distance, time_in_turns

NORMS = ((65536, 4096), (349525, 768), (4194304, 64), (65536, 4095), (4096, 65536))
# batch, heads, sequence, head size, causal
ATTENTIONS = (
    (1, 16, 32768, 64, False),
    (1, 16, 32768, 64, True),
    (8, 16, 2048, 64, False),
    (4, 16, 4096, 128, False),
    (256, 8, 128, 32, False),
    (2, 8, 4096, 256, False),
)
# batch, channels, side, filters, filter's side, stride
CONVOLUTIONS = ((64, 64, 56, 64, 3, 1), (64, 512, 14, 512, 3, 1), (64, 3, 224, 64, 7, 2), (16, 64, 256, 64, 1, 1))
PRODUCTS = ((8192, 8192, 8192), (16384, 64, 16384), (16384, 16, 16384))


def random(name: str, *shape: int) -> torch.Tensor:
    if name == "int8":
        return torch.randint(-128, 128, shape, dtype=torch.int8, device="cuda")
    return torch.randn(shape, dtype=DTYPES[name], device="cuda")


def report(case: str, ours: float, theirs: float, difference: float, more: str) -> None:
    print(f"{case:42} {ours:8.3f} {theirs:8.3f} {theirs / ours:6.2f} {difference:8.1e}  {more}", flush=True)


def layer_norm(optgpu: Optgpu, name: str, rows: int, width: int) -> None:
    x, weight, bias = random(name, rows, width), random(name, width), random(name, width)
    y = torch.empty_like(x)
    ours = optgpu.bind("layer_norm", optgpu.ctx, TYPES[name], rows, width, x, width, weight, bias, 1e-5, y, width)

    def theirs() -> torch.Tensor:
        return functional.layer_norm(x, (width,), weight, bias, 1e-5)

    copy, *times = time_in_turns(lambda: y.copy_(x), theirs, ours)
    more = f"{copy / times[1]:.0%} of a copy's {2 * x.nbytes / copy / 1e6:.0f} GB/s"
    report(f"layer norm {name} {rows} x {width}", times[1], times[0], distance(y, theirs()), more)


def attention(optgpu: Optgpu, name: str, batch: int, heads: int, length: int, size: int, causal: bool) -> None:
    q, k, v = (random(name, batch, heads, length, size) for _ in range(3))
    out = torch.empty_like(q)
    sizes = (batch, heads, length, length, size)
    ours = optgpu.bind("attention", optgpu.ctx, TYPES[name], 0, int(causal), *sizes, size**-0.5, q, k, v, out)

    def theirs() -> torch.Tensor:
        return functional.scaled_dot_product_attention(q, k, v, is_causal=causal)

    def flash() -> None:
        with sdpa_kernel(SDPBackend.FLASH_ATTENTION):
            theirs()

    times = time_in_turns(ours, theirs, *([flash] if q.element_size() == 2 else []))
    operations = (2 if causal else 4) * q.numel() * length
    more = f"{operations / times[0] / 1e9:.0f} TFLOP/s, workspace {optgpu.peak_megabytes():.0f} MB"
    more += f", ratio to FlashAttention {times[2] / times[0]:.2f}" if times[2:] else ""
    case = f"attention {name} {batch} x {heads} x {length} x {size}{' causal' if causal else ''}"
    report(case, times[0], times[1], distance(out, theirs()), more)


def convolution(
    optgpu: Optgpu, name: str, batch: int, channels: int, side: int, filters: int, taps: int, stride: int
) -> None:
    x, weight = random(name, batch, channels, side, side), random(name, filters, channels, taps, taps)
    bias, padding = random(name, filters), taps // 2
    torch.backends.cudnn.allow_tf32 = name == "tf32"

    def theirs() -> torch.Tensor:
        return functional.conv2d(x, weight, bias, stride, padding)

    y = torch.empty_like(theirs())
    sizes = (batch, channels, side, side, filters, taps, taps, stride, stride, padding, padding, 1, 1)
    times = time_in_turns(optgpu.bind("conv2d", optgpu.ctx, TYPES[name], *sizes, x, weight, bias, y), theirs)
    more = f"{2 * y.numel() * weight[0].numel() / times[0] / 1e9:.0f} TFLOP/s, workspace {optgpu.peak_megabytes():.0f} MB"
    case = f"conv {name} {batch} x {channels} x {side}^2, {filters} of {taps}^2 / {stride}"
    report(case, times[0], times[1], distance(y, theirs()), more)


def dense_product(a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
    return torch._int_mm(a, b.t()) if a.dtype == torch.int8 else a @ b.t()


def packed(optgpu: Optgpu, name: str, m: int, n: int, k: int) -> None:
    """PyTorch has no such product, and multiplies the same values as int8."""
    bits = 4 if name == "int4" else 1
    a, b = random("int8", m, k * bits // 8), random("int8", n, k * bits // 8)
    c = torch.empty(m, n, dtype=torch.int32, device="cuda")

    def widened(x: torch.Tensor) -> torch.Tensor:
        parts = [x << 4 >> 4, x >> 4] if bits == 4 else [2 * (x >> bit & 1) - 1 for bit in range(8)]
        return torch.stack(parts, -1).flatten(1)

    wide_a, wide_b = widened(a), widened(b)
    form = (I4 if bits == 4 else BIPOLAR, ROW_MAJOR, NO_TRANS, TRANS)
    ours = optgpu.bind("gemm_packed", optgpu.ctx, *form, m, n, k, 1.0, a, k, b, k, 0.0, c, n)
    times = time_in_turns(ours, lambda: dense_product(wide_a, wide_b))
    more = f"{2 * m * n * k / times[0] / 1e9:.0f} TOP/s"
    report(f"packed {name} {m} x {n} x {k}", times[0], times[1], distance(c, dense_product(wide_a, wide_b)), more)


def sparse(optgpu: Optgpu, name: str, m: int, n: int, k: int) -> None:
    """The peer is the dense product, and cuSPARSELt too for the types that it takes."""
    a, b, handle = random(name, m, k), random(name, n, k), ctypes.c_void_p()
    matrix = (optgpu.ctx, TYPES[name], ROW_MAJOR, m, k, a, k)
    optgpu.call("sparse_prune", *matrix)
    optgpu.call("sparse_compress", ctypes.byref(handle), *matrix)
    c = torch.empty_like(dense_product(a, b))
    output = I32 if name == "int8" else TYPES[name]
    ours = optgpu.bind("gemm_sparse", optgpu.ctx, output, ROW_MAJOR, TRANS, n, 1.0, handle, b, k, 0.0, c, n)
    actions = [ours, lambda: dense_product(a, b)]
    if name != "fp32":
        compressed = torch._cslt_compress(a)
        actions.append(lambda: torch._cslt_sparse_mm(compressed, b.t(), out_dtype=c.dtype if name == "int8" else None))
    times = time_in_turns(*actions)
    more = f"{2 * m * n * k / times[0] / 1e9:.0f} TOP/s"
    more += f", ratio to cuSPARSELt {times[2] / times[0]:.2f}" if times[2:] else ""
    report(f"sparse {name} {m} x {n} x {k}", times[0], times[1], distance(c, dense_product(a, b)), more)
    optgpu.library.optgpu_sparse_destroy(handle)


BENCHMARKS = (
    (layer_norm, ("fp32", "fp16", "bf16"), NORMS),
    (attention, ("fp32", "fp16", "bf16"), ATTENTIONS),
    (convolution, ("fp32", "tf32", "fp16"), CONVOLUTIONS),
    (packed, ("int4", "1-bit"), PRODUCTS),
    (sparse, ("fp32", "fp16", "int8"), PRODUCTS),
)


def main() -> None:
    torch.manual_seed(1)
    torch.backends.cudnn.benchmark = True
    torch.cuda.set_stream(torch.cuda.Stream())
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}; times in ms")
    print(f"{'':42} {'optgpu':>8} {'PyTorch':>8} {'ratio':>6} {'distance':>8}")
    for run, names, shapes in BENCHMARKS:
        for shape in shapes:
            for name in names:
                # A context of its own gives each case its own peak of memory.
                optgpu = Optgpu(sys.argv[1])
                run(optgpu, name, *shape)
                optgpu.close()


if __name__ == "__main__":
    main()
