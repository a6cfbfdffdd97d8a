"""What the processor can compute in."""

import torch

CPU = torch.device("cpu")


def has_bf16(device: torch.device = CPU) -> bool:
    """Whether the hardware has bfloat16. Otherwise torch emulates it, which is slower than full precision."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.cpu._is_avx512_bf16_supported()
