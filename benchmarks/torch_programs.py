"""Times unchanged PyTorch programs with and without stridewise.torch.accelerate()."""

import argparse
from collections.abc import Callable
from functools import partial

import stridewise.torch
import torch
from torch import Tensor

from benchmarks.timing import median_seconds

PROMPTS = [
    "The fastest way to sort a list is",
    "Once upon a time there was a",
    "The capital of France is a city of",
    "To bake bread, first mix the",
]


def model_logits(name: str) -> Tensor:
    """What a language model on the Hugging Face hub predicts after each prompt."""
    from transformers import AutoModelForCausalLM, AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(name)
    model = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
    with torch.no_grad():
        return torch.cat(
            [model(**tokenizer(p, return_tensors="pt")).logits[:, -1] for p in PROMPTS]
        )


def sample_top_k(logits: Tensor, k: int = 50) -> Tensor:
    values, tokens = logits.topk(k)
    return tokens.gather(1, torch.multinomial(values.softmax(1), 1))


def sample_top_p(logits: Tensor, p: float = 0.9) -> Tensor:
    values, tokens = logits.sort(descending=True)
    chances = values.softmax(1)
    totals = chances.cumsum(1)
    kept = (totals - chances < p).sum(1, keepdim=True)
    draw = torch.rand(len(logits), 1) * totals.gather(1, kept - 1)
    return tokens.gather(1, torch.searchsorted(totals, draw))


def sliced_wasserstein_gradient(x: Tensor, y: Tensor, directions: Tensor) -> Tensor:
    ours, theirs = ((directions @ points.T).sort().values for points in (x, y))
    return torch.autograd.grad((ours - theirs).square().mean(), x)[0]


def programs(logits: Tensor) -> dict[str, Callable[[], Tensor]]:
    clouds = torch.randn(10_000, 16, requires_grad=True), torch.randn(10_000, 16) + 1
    directions = torch.nn.functional.normalize(torch.randn(64, 16))
    return {
        "top-k sampling": partial(sample_top_k, logits),
        "top-p sampling": partial(sample_top_p, logits),
        "quantile": partial(torch.quantile, torch.randn(1_000_000), torch.linspace(0, 1, 11)),
        "quantile of rows": partial(torch.quantile, torch.randn(1000, 1000), 0.9, dim=1),
        "sliced Wasserstein": partial(sliced_wasserstein_gradient, *clouds, directions),
    }


def measure(program: Callable[[], Tensor]) -> tuple[Tensor, float]:
    torch.manual_seed(0)
    return program(), median_seconds(program, budget=0.3)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--model",
        help="take the logits from this model, such as distilbert/distilgpt2, which needs "
        "transformers; otherwise they are random",
    )
    model = parser.parse_args().model
    torch.manual_seed(0)
    logits = model_logits(model) if model else 3 * torch.randn(len(PROMPTS), 50257)
    for name, program in programs(logits).items():
        expected, before = measure(program)
        with stridewise.torch.accelerate() as handle:
            result, after = measure(program)
        assert handle.served
        torch.testing.assert_close(result, expected)
        print(f"{name:20}{before * 1e3:9.2f} ms{after * 1e3:9.2f} ms{before / after:8.1f}x")


if __name__ == "__main__":
    main()
