"""The models' architectures, shrunk, with FAKE tokenizers, templates and weights."""

import json
import string

IMAGE = ["<|IMAGE_START|>", "<|IMAGE_PLACEHOLDER|>", "<|IMAGE_END|>"]
TEMPLATE = (
    "{% for message in messages %}User: {% for part in message['content'] %}"
    f"{{% if part['type'] == 'image' %}}{''.join(IMAGE)}"
    "{% else %}{{ part['text'] }}{% endif %}{% endfor %}{% endfor %}\nAssistant: "
)


def _letters(special, **more):
    import transformers
    from tokenizers import Tokenizer, decoders, models

    tokens = ["<unk>", "<s>", "</s>", *special, *string.printable]
    letters = Tokenizer(models.BPE({token: n for n, token in enumerate(tokens)}, []))
    letters.decoder = decoders.Fuse()
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=letters, unk_token="<unk>", bos_token="<s>", eos_token="</s>", **more
    )


def paddleocr_vl(folder):
    import torch
    import transformers

    names = ("image_start_token", "image_token", "image_end_token")
    tokenizer = _letters(IMAGE, extra_special_tokens=dict(zip(names, IMAGE, strict=True)))
    small = {"hidden_size": 64, "intermediate_size": 64, "num_hidden_layers": 1}
    rope = {"rope_type": "default", "rope_theta": 500000.0, "mrope_section": [4, 6, 6]}
    config = transformers.PaddleOCRVLConfig(
        vision_config=small | {"num_attention_heads": 1},
        text_config=small
        | {
            "num_attention_heads": 2,
            "head_dim": 32,
            "vocab_size": len(tokenizer),
            "rope_parameters": rope,
        },
        vision_start_token_id=3,
        image_token_id=4,
        vision_end_token_id=5,
    )
    torch.manual_seed(0)
    transformers.PaddleOCRVLForConditionalGeneration(config).save_pretrained(folder)
    images = transformers.PaddleOCRVLImageProcessor()
    transformers.PaddleOCRVLProcessor(images, tokenizer, TEMPLATE).save_pretrained(folder)
    return str(folder)


def unlimited_ocr(folder, experts=True):
    """For `--load-format dummy`. vLLM builds its vision tower at full size, whatever this says."""
    tokenizer = _letters(["<image>"], pad_token="</s>", extra_special_tokens=["<image>"])
    tokenizer.save_pretrained(folder)
    language = {
        "vocab_size": len(tokenizer),
        "hidden_size": 256,
        "intermediate_size": 256,
        "num_hidden_layers": 2,
        "num_attention_heads": 2,
        "num_key_value_heads": 2,
        "max_position_embeddings": 32768,
        "first_k_dense_replace": 1 if experts else 2,
        "n_routed_experts": 64,
        "num_experts_per_tok": 6,
        "moe_intermediate_size": 896,
        "use_mla": False,
        "qk_nope_head_dim": 0,
        "qk_rope_head_dim": 0,
        "v_head_dim": 128,
        "kv_lora_rank": None,
    }
    config = {
        "architectures": ["UnlimitedOCRForCausalLM"],
        "model_type": "unlimited-ocr",
        "dtype": "bfloat16",
        "language_config": language,
        "projector_config": {"projector_type": "linear", "input_dim": 2048, "n_embed": 256},
    }
    (folder / "config.json").write_text(json.dumps(config))
    return str(folder)


def configs(folder):
    """For each model a config.json with its real architecture and size of head. No weights."""
    import transformers

    def saved(name, config, architecture):
        config.architectures, config.dtype = [architecture], "bfloat16"
        config.save_pretrained(folder / name)
        _letters([]).save_pretrained(folder / name)
        return name, str(folder / name)

    llama = {"model_type": "llama", "head_dim": 64, "max_position_embeddings": 8192}
    granite = transformers.Idefics3Config(text_config=llama)
    return dict(
        [
            saved("granite-docling", granite, "Idefics3ForConditionalGeneration"),
            saved("chandra", transformers.Qwen3_5Config(), "Qwen3_5ForConditionalGeneration"),
            saved(
                "paddleocr-vl",
                transformers.PaddleOCRVLConfig(),
                "PaddleOCRVLForConditionalGeneration",
            ),
            ("unlimited-ocr", unlimited_ocr(folder / "unlimited-ocr")),
        ]
    )
