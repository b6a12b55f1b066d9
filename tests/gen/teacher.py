"""Log probabilities from one plain forward pass, sharing no code with the back ends."""

import functools

SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"


@functools.cache
def load(name):
    import transformers

    seq2seq = transformers.AutoConfig.from_pretrained(name).is_encoder_decoder
    kind = transformers.AutoModelForSeq2SeqLM if seq2seq else transformers.AutoModelForCausalLM
    network = kind.from_pretrained(name, dtype="float32").eval().requires_grad_(False)
    return transformers.AutoTokenizer.from_pretrained(name), network


def forced(name, prompt, reply):
    import torch

    network = load(name)[1]
    if network.config.is_encoder_decoder:
        logits = network(torch.tensor([prompt]), labels=torch.tensor([reply])).logits[0]
    else:
        logits = network(torch.tensor([[*prompt, *reply]])).logits[0, len(prompt) - 1 : -1]
    return float(logits.double().log_softmax(-1)[range(len(reply)), list(reply)].sum())


def check_pool(name, task, pool):
    """Compare a pool's rows with forced passes, and return the sources that were compared.

    A pool holds text, so a sample whose tokens are not its text's usual ones can't be compared.
    Those are few, and mostly differ in their number of tokens.
    """
    tokenizer, queries, gaps = load(name)[0], {q.id: q for q in task.queries}, []
    rows = pool.to_frame().drop_duplicates(["query_id", "source", "text", "n_tokens"])
    for row in rows.itertuples():
        prompt = task.prompt(queries[row.query_id])
        if tokenizer.chat_template:
            chat = list(prompt.messages)
            tokens = tokenizer.apply_chat_template(chat, add_generation_prompt=True)["input_ids"]
        else:
            tokens = tokenizer.encode(prompt.text)
        reply = tokenizer.encode(row.text, add_special_tokens=False)
        reply += [tokenizer.eos_token_id] * (not row.cut_off)
        if len(reply) == row.n_tokens:
            gaps.append((row.source, abs(forced(name, tokens, reply) - row.logprob)))
    # float32 loses about 1e-5 a token; a missing end token or a temperature costs 1e-2 or more.
    agreeing = [source for source, gap in gaps if gap < 1e-3]
    assert len(agreeing) >= 0.8 * len(rows), gaps
    assert all(gap < 1e-3 for source, gap in gaps if source == "greedy"), gaps
    print(f"{len(agreeing)} of {len(rows)} agree, within {max(g for _, g in gaps if g < 1e-3):.1e}")
    return set(agreeing)
