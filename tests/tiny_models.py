"""Real architectures and tokenizer classes, with a few thousand random weights."""

import string
from collections import Counter

import torch
import transformers as hf
from tokenizers import ByteLevelBPETokenizer, Tokenizer

from polarlens.lexicon.terms import words

SIZE = {"hidden_size": 64, "intermediate_size": 128, "num_hidden_layers": 2}
CHAT = (
    "{% for m in messages %}<|start|>{{ m.role }}\n{{ m.content }}<|end|>{% endfor %}"
    "<|start|>assistant\n"
)


def encoder(folder, texts, model_class=hf.BertModel):
    known = Counter(word for text in texts for word in words(text))
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *known]
    tokenizer = hf.BertTokenizer({t: i for i, t in enumerate(vocabulary)}, model_max_length=512)
    config = model_class.config_class(
        vocab_size=len(tokenizer), num_attention_heads=2, initializer_range=0.1, **SIZE
    )
    return _save(folder, model_class, config, tokenizer)


def llama(folder, texts):
    """Like Llama's, its tokenizer has no padding token."""
    bpe = ByteLevelBPETokenizer()
    bpe.train_from_iterator(
        texts, 800, show_progress=False, special_tokens=["<|start|>", "<|end|>"]
    )
    tokenizer = hf.PreTrainedTokenizerFast(
        tokenizer_object=Tokenizer.from_str(bpe.to_str()),
        bos_token="<|start|>",
        eos_token="<|end|>",
        chat_template=CHAT,
    )
    config = hf.LlamaConfig(
        vocab_size=len(tokenizer),
        num_attention_heads=4,
        num_key_value_heads=2,
        bos_token_id=0,
        eos_token_id=1,
        initializer_range=0.1,
        **SIZE,
    )
    return _save(folder, hf.LlamaForCausalLM, config, tokenizer)


def bertweet(folder):
    pieces = [*string.ascii_letters, *(f"{letter}@@" for letter in string.ascii_letters)]
    (folder / "words").write_text("".join(f"{piece} 1\n" for piece in [*pieces, "the", "th@@"]))
    (folder / "merges").write_text("t h 9\nth e</w> 8\n")
    tokenizer = hf.BertweetTokenizer(
        str(folder / "words"), str(folder / "merges"), model_max_length=128
    )
    config = hf.RobertaConfig(
        vocab_size=len(tokenizer), num_attention_heads=2, max_position_embeddings=130, **SIZE
    )
    _save(folder, hf.RobertaModel, config, tokenizer)
    (folder / "merges").replace(folder / "bpe.codes")
    return str(folder)


def _save(folder, model_class, config, tokenizer):
    torch.manual_seed(0)
    model_class(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)
