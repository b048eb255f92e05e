"""A Llama-architecture chat model in the file format of llama.cpp."""

import json

import gguf
from transformers import AutoModelForCausalLM, AutoTokenizer


def convert(name, path):
    model, tokenizer = (c.from_pretrained(name) for c in (AutoModelForCausalLM, AutoTokenizer))
    config, writer = model.config, gguf.GGUFWriter(path, "llama")
    by_id = tokenizer.convert_ids_to_tokens(range(len(tokenizer)))
    kinds = [gguf.TokenType.NORMAL] * len(by_id)
    for token_id in tokenizer.added_tokens_decoder:
        kinds[token_id] = gguf.TokenType.CONTROL
    merges = json.loads(tokenizer.backend_tokenizer.to_str())["model"]["merges"]
    metadata = {
        "block_count": config.num_hidden_layers,
        "context_length": config.max_position_embeddings,
        "embedding_length": config.hidden_size,
        "feed_forward_length": config.intermediate_size,
        "head_count": config.num_attention_heads,
        "head_count_kv": config.num_key_value_heads,
        "layer_norm_rms_eps": config.rms_norm_eps,
        "rope_freq_base": float(config.rope_parameters["rope_theta"]),
        "tokenizer_model": "gpt2",
        "tokenizer_pre": "smollm",
        "token_list": by_id,
        "token_types": kinds,
        "token_merges": [" ".join(pair) for pair in merges],
        "eos_token_id": tokenizer.eos_token_id,
        "add_bos_token": False,
        "chat_template": tokenizer.chat_template,
    }
    for field, value in metadata.items():
        getattr(writer, f"add_{field}")(value)

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config.num_hidden_layers)
    for key, weight in model.named_parameters():
        weight = weight.detach()
        if key.endswith(("q_proj.weight", "k_proj.weight")):
            # llama.cpp rotates neighbouring rows of a head; transformers, its two halves.
            halves = weight.unflatten(0, (-1, 2, config.head_dim // 2))
            weight = halves.transpose(1, 2).flatten(0, 2)
        stored = weight.half() if weight.ndim == 2 else weight.float()
        writer.add_tensor(names.get_name(key, try_suffixes=[".weight"]), stored.numpy())
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return str(path)
