"""PaddleOCR-VL's architecture, shrunk, with a FAKE tokenizer, template and weights."""

import string

IMAGE = ["<|IMAGE_START|>", "<|IMAGE_PLACEHOLDER|>", "<|IMAGE_END|>"]
TEMPLATE = (
    "{% for message in messages %}User: {% for part in message['content'] %}"
    f"{{% if part['type'] == 'image' %}}{''.join(IMAGE)}"
    "{% else %}{{ part['text'] }}{% endif %}{% endfor %}{% endfor %}\nAssistant: "
)


def save(folder):
    import torch
    import transformers
    from tokenizers import Tokenizer, decoders, models

    tokens = ["<unk>", "<s>", "</s>", *IMAGE, *string.printable]
    letters = Tokenizer(models.BPE({token: n for n, token in enumerate(tokens)}, []))
    letters.decoder = decoders.Fuse()
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=letters,
        unk_token="<unk>",
        bos_token="<s>",
        eos_token="</s>",
        extra_special_tokens=dict(
            zip(("image_start_token", "image_token", "image_end_token"), IMAGE, strict=True)
        ),
    )
    small = {"hidden_size": 64, "intermediate_size": 64, "num_hidden_layers": 1}
    rope = {"rope_type": "default", "rope_theta": 500000.0, "mrope_section": [4, 6, 6]}
    config = transformers.PaddleOCRVLConfig(
        vision_config=small | {"num_attention_heads": 1},
        text_config=small
        | {
            "num_attention_heads": 2,
            "head_dim": 32,
            "vocab_size": len(tokens),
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
