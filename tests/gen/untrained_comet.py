"""Small untrained COMET checkpoints, laid out as the published ones are."""


def build(folder, kind, *, width=32, layers=2):
    import comet.models
    import pytorch_lightning
    import torch
    import transformers
    import yaml

    encoder = folder / "encoder"
    tokenizer = transformers.AutoTokenizer.from_pretrained("FacebookAI/xlm-roberta-base")
    tokenizer.save_pretrained(encoder)
    transformers.XLMRobertaConfig(
        vocab_size=len(tokenizer),
        hidden_size=width,
        intermediate_size=4 * width,
        num_hidden_layers=layers,
        num_attention_heads=2,
        max_position_embeddings=514,
        initializer_range=0.3,  # wide enough that different texts get different scores
    ).save_pretrained(encoder)
    options = {"pretrained_model": str(encoder), "load_pretrained_weights": False}
    options["hidden_sizes"] = [3 * width, width]  # COMET-22's proportions
    torch.manual_seed(0)
    if kind == "comet":
        model = comet.models.RegressionMetric(**options)
    else:
        model = comet.models.UnifiedMetric(
            input_segments=["mt", "src"], word_layer=layers, **options
        )
    (folder / "checkpoints").mkdir()
    saved = {"state_dict": model.state_dict(), "hyper_parameters": dict(model.hparams)}
    saved["pytorch-lightning_version"] = pytorch_lightning.__version__
    torch.save(saved, folder / "checkpoints" / "model.ckpt")
    (folder / "hparams.yaml").write_text(yaml.safe_dump(dict(model.hparams)))
    return comet.load_from_checkpoint(str(folder / "checkpoints" / "model.ckpt"))
