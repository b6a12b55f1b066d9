"""simcore's whole run against transformers' generate(num_return_sequences=n), on one loaded model.

python benchmarks/gen_transformers.py [TASK_FILE SHOTS N MAX_TOKENS QUERIES [MODEL]]
"""

import sys
import tempfile
from pathlib import Path

import torch
from gen_timing import race

from simcore import gen

QUESTIONS = Path(__file__).parents[1] / "examples" / "questions.jsonl"


def compare(file, shots, n, max_tokens, queries, name="HuggingFaceTB/SmolLM2-135M-Instruct"):
    task, model = gen.read_task(file, shots=int(shots)), gen.Model(name, backend="transformers")
    n, max_tokens, queries = int(n), int(max_tokens), int(queries)
    network, codec = model.loaded.network, model.loaded.codec
    network(torch.tensor([[1, 2]], device=network.device))  # which pages the weights in

    def ours():
        with tempfile.TemporaryDirectory() as folder:
            options = {"n": n, "max_tokens": max_tokens, "limit": queries, "greedy": False}
            pool = gen.generate(task, f"{folder}/p.parquet", model=model, progress=False, **options)
        return pool.scores("n_tokens").sum()

    def peer():
        torch.manual_seed(0)
        tokens, neutral = (
            0,
            {"temperature": 1.0, "top_k": 0, "top_p": 1.0, "repetition_penalty": 1.0},
        )
        for query in task.queries[:queries]:
            inputs = codec.tokenizer.apply_chat_template(
                list(task.prompt(query).messages), add_generation_prompt=True, return_tensors="pt"
            ).to(network.device)
            replies = network.generate(
                **inputs,
                do_sample=True,
                num_return_sequences=n,
                max_new_tokens=max_tokens,
                **neutral,
            )[:, inputs["input_ids"].shape[1] :]
            for reply in replies.tolist():
                tokens += next((i for i, t in enumerate(reply, 1) if t in codec.ends), len(reply))
        return tokens

    race(f"{task.file}, {shots} shots, n={n}, up to {max_tokens} tokens", "tokens", ours, peer)


compare(*sys.argv[1:] or (QUESTIONS, 5, 32, 16, 3))
