"""Real architectures and tokenizer classes, with a few thousand random weights."""

import string
from collections import Counter

import torch
import transformers as hf
from tokenizers import ByteLevelBPETokenizer, Tokenizer

from polarlens.corpus.text import words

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
    config.hidden_dropout_prob = config.attention_probs_dropout_prob = 0.0
    model = _random(model_class, config)
    # What all posts share would drown their words, and for epochs it would predict one class.
    model.embeddings.word_embeddings.weight.data[tokenizer.cls_token_id] = 0
    model.embeddings.token_type_embeddings.weight.data *= 0
    model.embeddings.position_embeddings.weight.data *= 0.1
    return _save(folder, model, tokenizer)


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
    return _save(folder, _random(hf.LlamaForCausalLM, config), tokenizer)


def bertweet(folder):
    """Only the table of positions tells of its 128-token limit."""
    pieces = [*(signs := string.ascii_letters + ",'"), *(f"{sign}@@" for sign in signs)]
    (folder / "words").write_text("".join(f"{piece} 1\n" for piece in [*pieces, "the", "th@@"]))
    (folder / "merges").write_text("t h 9\nth e</w> 8\n")
    tokenizer = hf.BertweetTokenizer(str(folder / "words"), str(folder / "merges"))
    config = hf.RobertaConfig(
        vocab_size=len(tokenizer), num_attention_heads=2, max_position_embeddings=130, **SIZE
    )
    _save(folder, _random(hf.RobertaModel, config), tokenizer)
    (folder / "merges").replace(folder / "bpe.codes")
    return str(folder)


def _random(model_class, config):
    torch.manual_seed(0)
    return model_class(config)


def _save(folder, model, tokenizer):
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)
