# A null takes its value from the profile, at the end of this file. Anything written here or
# given with `dvc exp run -S` wins over the profile. docs/parameters.md explains every key.

profile: small  # small, base, paper or demo
languages: [eng, hau]  # each gets a detector
language_names: {}  # for prompts, the language of each corpus of your own, as in {mine: German}

# The papers' systems. docs/experiments.md shows how to vary them.
study:
  language: eng
  # Each subtask, with the key of `augment` that counts its counterfactuals.
  subtasks: {subtask1: cap, subtask2: swaps, subtask3: swaps}
  methods: {}  # your own, beside plain, masked and augmented
ajt:
  languages: [eng, hau]

corpus:
  source: null

split:
  seed: 42
  validation: 0.1
  internal_test: 0.1

lexicon:
  threshold: 0.75
  min_count: null

mask:
  rate: 0.85
  seed: 42

# A role (the generator, or a judge) runs its LLM in process unless it names one of these servers.
llm:
  max_unanswered: 0.5  # past this share of refused, blocked or cut-off replies, a stage fails
  servers:
    vllm:
      url: null  # give one to attach to a running server instead
      command: [
        .venv-vllm/bin/vllm, serve, $model, --host, 127.0.0.1, --port, $port,
        --max-model-len, 8192, --max-num-seqs, 64, --generation-config, vllm,
      ]
      needs_gpu: true
      concurrency: 64
    llamacpp:
      url: null
      command: [
        llama-server, --model, $model, --host, 127.0.0.1, --port, $port,
        --parallel, 4, --ctx-size, 16384, --top-k, 0, --min-p, 0,
      ]
      timeout: 600
    ollama:
      url: http://127.0.0.1:11434/v1
      timeout: 600
    gemini:  # sends training posts to Google
      url: https://generativelanguage.googleapis.com/v1beta/openai
      key_variable: GEMINI_API_KEY
      # It may refuse a seed, and its thinking counts towards max_tokens.
      request: {seed: null, max_tokens: 4096, reasoning_effort: low}
      retries: 10

generator:
  model: null
  server: null
  seed: 42

# Counterfactuals
augment:
  source: null
  cap: 100  # posts rewritten for subtask 1, six times each
  swaps: 228  # for each of subtasks 2 and 3
  sampling: {temperature: 0.8, top_p: 0.9, max_new_tokens: 128}
  prompts:  # each is a text, a file in src/prompts, or null for the built-in one
    cap: {polarized_swap: null, neutral_rewrite: null}
    swaps: {preserving_swap: null}

# Augment-Judge-Train's synthetic posts. Here, in `judge` and in `ensemble`, a language takes the
# keys that it lacks from `default`.
synthesize:
  eng:
    source: null
    hard_negatives: null
    mimicry: null
    oversample: null
    sampling: {temperature: 0.75, top_p: 0.95, max_new_tokens: 128}
    prompts: {hard_negative: null, mimicry: null, oversample: null}
  hau:
    source: null
    hard_negatives: 0
    mimicry: 0
    oversample: balance
    sampling: {temperature: 0.85, top_p: 0.95, max_new_tokens: 128}
    prompts: {hard_negative: null, mimicry: null, oversample: null}
  default:
    source: llm
    hard_negatives: 200
    mimicry: 120
    oversample: 60
    sampling: {temperature: 0.75, top_p: 0.95, max_new_tokens: 128}
    prompts: {hard_negative: null, mimicry: null, oversample: null}

judge:
  threshold: 0.70
  audit: {posts: 200, min_auc: 0.7, seed: 42}
  counterfactuals: {kind: null, model: null, server: null, temperature: null, prompt: null}
  eng: {kind: null, model: null, server: null, temperature: null, prompt: null}
  hau: {kind: null, model: null, server: null, temperature: null, prompt: null}
  default: {kind: classifier, model: null, server: null, temperature: null, prompt: null}

training:
  seed: 42
  study:  # the nine models, and those of study.methods
    model: null
    epochs: null
    learning_rate: null
    batch_size: null
    accumulation: 1
    warmup: null
    weight_decay: 0.0
    freeze_embeddings: null
    max_length: 128
    head_boost: null
    eval_batch_size: null
    eval_steps: epoch
    keep: last
    patience: never
    processes: 1
    top_layers: all
    adapter: null  # such as {r: 16}; docs/parameters.md has its keys
  eng_encoder: {model: null, epochs: null, learning_rate: null, batch_size: null, accumulation: 1,
    warmup: 0.06, weight_decay: 0.01, freeze_embeddings: null, max_length: 128, eval_batch_size: 32,
    eval_steps: epoch, keep: best, patience: 3, processes: 1, adapter: null}
  hau_encoder: {model: null, epochs: null, learning_rate: null, batch_size: null, accumulation: 1,
    warmup: 0.06, weight_decay: 0.01, freeze_embeddings: null, max_length: 128, eval_batch_size: 32,
    eval_steps: epoch, keep: best, patience: 3, processes: 1, adapter: null}
  # It has fewer posts, and in as few epochs it can end up predicting one class.
  hau_unaugmented: {model: null, epochs: null, learning_rate: null, batch_size: null,
    accumulation: 1, warmup: 0.06, weight_decay: 0.01, freeze_embeddings: null, max_length: 128,
    eval_batch_size: 32, eval_steps: epoch, keep: best, patience: 3, processes: 1, adapter: null}
  # For members in any other language.
  multilingual: {model: null, epochs: null, learning_rate: null, batch_size: null, accumulation: 1,
    warmup: 0.06, weight_decay: 0.01, freeze_embeddings: null, max_length: 128, eval_batch_size: 32,
    eval_steps: epoch, keep: best, patience: 3, processes: 1, adapter: null}
  lora: {model: null, epochs: null, learning_rate: null, batch_size: null, accumulation: null,
    warmup: null, weight_decay: 0.0, freeze_embeddings: true, max_length: 256, eval_batch_size: 32,
    eval_steps: null, keep: best, patience: 4, processes: 1,
    adapter: {r: 16, lora_alpha: 32, lora_dropout: 0.05,
      target_modules: [q_proj, k_proj, v_proj, o_proj]}}

# Table 4 of Augment-Judge-Train. `share` is the part of the kept synthetic posts that a member
# trains on; at the paper's sizes it gives the amount in the member's name.
members:
  eng_lora_500: {language: eng, recipe: lora, share: 0.342}
  eng_lora_850: {language: eng, recipe: lora, share: 0.5816}
  eng_lora_full: {language: eng, recipe: lora, share: 1.0}
  eng_encoder_300: {language: eng, recipe: eng_encoder, share: 0.2053}
  eng_encoder_full: {language: eng, recipe: eng_encoder, share: 1.0}
  hau_df1: {language: hau, recipe: hau_encoder, share: 1.0}
  hau_df2: {language: hau, recipe: hau_encoder, share: 0.7985}
  hau_df3: {language: hau, recipe: hau_encoder, share: 0.5768}
  hau_original: {language: hau, recipe: hau_unaugmented, share: 0.0}

# A weight for each member, or `validation` to weigh each by its validation macro-F1.
ensemble:
  eng:
    weights:
      eng_lora_500: 0.40
      eng_lora_850: 0.25
      eng_lora_full: 0.10
      eng_encoder_300: 0.15
      eng_encoder_full: 0.10
  hau:
    weights:
      hau_df1: 0.2
      hau_df2: 0.2
      hau_df3: 0.3
      hau_original: 0.3
  default:
    weights: validation

detector:
  use: {eng: null, hau: null, default: null}  # each language's encoders, which are averaged
  seeds: null
  folds: null  # every post trains, and is scored by the fold that left it out
  train_with: []  # languages whose training posts join every detector's
  remedy: none  # for the keyword shortcut
  outside: true  # add model-labelled posts of other public corpora
  contrasts: null  # add model-written pairs of a calm and a polarized post
  lowercase: auto  # where letter case would mislead, as in POLAR's Hausa
  student:  # for `predict --fast`
    {start: {eng: null, default: null}, layers: 6, epochs: 2, remixes: null, outside_posts: 3000}
  encoders:
    english: {model: null, epochs: null, learning_rate: null, batch_size: null, accumulation: 1,
      warmup: 0.1, weight_decay: 0.01, freeze_embeddings: true, max_length: 128, head_boost: null,
      first_epochs: 1, top_layers: null, adapter: null}
    english_small: {model: sentence-transformers/all-MiniLM-L6-v2, epochs: 2, learning_rate: 1.0e-3,
      batch_size: 32, accumulation: 1, warmup: 0.1, weight_decay: 0.01, freeze_embeddings: true,
      max_length: 128, head_boost: 3.0, adapter: {r: 32, lora_alpha: 64, quantize: false}}
    multilingual: {model: null, epochs: null, learning_rate: null, batch_size: null,
      accumulation: 1, warmup: 0.1, weight_decay: 0.01, freeze_embeddings: true, max_length: 128,
      head_boost: 10.0, adapter: null}
    multilingual_small: {model: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2,
      epochs: 2, learning_rate: 1.5e-4, batch_size: 32, accumulation: 1, warmup: 0.1,
      weight_decay: 0.01, freeze_embeddings: true, max_length: 128, head_boost: 20.0, adapter: null}
    decoder: {model: null, epochs: 2, learning_rate: null, batch_size: 8, accumulation: 2,
      warmup: 0.1, weight_decay: 0.0, freeze_embeddings: true, max_length: 128, max_seeds: 1,
      adapter: {r: 16, lora_alpha: 32, quantize: true}}

# For `make shortcut`
crossvalidation:
  folds: 3
  seed: 42
  encoder: {model: sentence-transformers/all-MiniLM-L6-v2, epochs: 3, learning_rate: 1.0e-4,
    batch_size: 32, accumulation: 1, warmup: 0.1, weight_decay: 0.01, freeze_embeddings: true,
    max_length: 128}

profiles:
  # Any laptop.
  small:
    corpus: {source: polar}
    lexicon: {min_count: 10}
    generator: {model: HuggingFaceTB/SmolLM2-1.7B-Instruct}
    augment: {source: llm}
    synthesize:
      eng: {source: llm, hard_negatives: 200, mimicry: 120, oversample: 60}
      hau: {source: ajt-release}
    judge:
      counterfactuals: {kind: yes_no, model: HuggingFaceTB/SmolLM2-1.7B-Instruct}
      eng: {kind: yes_no, model: HuggingFaceTB/SmolLM2-1.7B-Instruct}
      hau: {kind: classifier}
    training:
      study: {model: sentence-transformers/all-MiniLM-L6-v2, epochs: 3, learning_rate: 1.5e-4,
        head_boost: 1.0, batch_size: 32, warmup: 0.06, freeze_embeddings: true, eval_batch_size: 32}
      eng_encoder: {model: sentence-transformers/all-MiniLM-L6-v2, epochs: 3, learning_rate: 1.0e-4,
        batch_size: 32, freeze_embeddings: true}
      hau_encoder: {model: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2, epochs: 2,
        learning_rate: 1.0e-4, batch_size: 32, freeze_embeddings: true}
      hau_unaugmented: {model: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2,
        epochs: 3, learning_rate: 1.0e-4, batch_size: 32, freeze_embeddings: true}
      multilingual: {model: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2,
        epochs: 3, learning_rate: 1.0e-4, batch_size: 32, freeze_embeddings: true}
      lora: {model: HuggingFaceTB/SmolLM2-135M, epochs: 1, learning_rate: 1.0e-3, batch_size: 16,
        accumulation: 1, warmup: 0.06, eval_steps: epoch}
    detector:
      seeds: [42]
      folds: 3
      student: {start: {eng: english_small, default: multilingual_small}, remixes: 9000}
      contrasts: true
      # For Hausa the small encoder is better on validation, and much faster.
      use: {eng: [english], hau: [multilingual_small],
        default: [multilingual, multilingual_small]}
      encoders:
        english: {model: sentence-transformers/all-mpnet-base-v2, epochs: 2, learning_rate: 5.0e-4,
          batch_size: 32, head_boost: 2.0, top_layers: 8,
          adapter: {r: 16, lora_alpha: 32, quantize: false}}
        multilingual: {model: FacebookAI/xlm-roberta-base, epochs: 2, learning_rate: 4.0e-5,
          batch_size: 32}
        decoder: {model: HuggingFaceTB/SmolLM2-135M, learning_rate: 1.0e-3}

  # A workstation, or a night on a CPU.
  base:
    corpus: {source: polar}
    lexicon: {min_count: 10}
    generator: {model: HuggingFaceTB/SmolLM2-1.7B-Instruct}
    augment: {source: llm}
    synthesize:
      eng: {source: llm, hard_negatives: 200, mimicry: 120, oversample: 60}
      hau: {source: ajt-release}
    judge:
      counterfactuals: {kind: yes_no, model: HuggingFaceTB/SmolLM2-1.7B-Instruct}
      eng: {kind: yes_no, model: HuggingFaceTB/SmolLM2-1.7B-Instruct}
      hau: {kind: classifier}
    training:
      study: {model: FacebookAI/roberta-base, epochs: 4, learning_rate: 5.0e-5, head_boost: 1.0,
        batch_size: 32, warmup: 0.06, freeze_embeddings: true, eval_batch_size: 32}
      eng_encoder: {model: FacebookAI/roberta-base, epochs: 4, learning_rate: 3.0e-5,
        batch_size: 32, freeze_embeddings: true}
      hau_encoder: {model: FacebookAI/xlm-roberta-base, epochs: 4, learning_rate: 3.0e-5,
        batch_size: 32, freeze_embeddings: true}
      hau_unaugmented: {model: FacebookAI/xlm-roberta-base, epochs: 4, learning_rate: 3.0e-5,
        batch_size: 32, freeze_embeddings: true}
      multilingual: {model: FacebookAI/xlm-roberta-base, epochs: 4, learning_rate: 3.0e-5,
        batch_size: 32, freeze_embeddings: true}
      lora: {model: HuggingFaceTB/SmolLM2-360M, epochs: 2, learning_rate: 5.0e-4, batch_size: 16,
        accumulation: 1, warmup: 0.06, eval_steps: 80}
    detector:
      seeds: [42, 43, 44]
      folds: 3
      student: {start: {eng: english_small, default: multilingual_small}, remixes: 20000}
      contrasts: true
      use: {eng: [english], hau: [multilingual, multilingual_small],
        default: [multilingual, multilingual_small]}
      encoders:
        english: {model: sentence-transformers/all-mpnet-base-v2, epochs: 2, learning_rate: 4.0e-5,
          batch_size: 32, head_boost: 10.0, top_layers: all}
        multilingual: {model: FacebookAI/xlm-roberta-base, epochs: 3, learning_rate: 3.0e-5,
          batch_size: 32}
        decoder: {model: HuggingFaceTB/SmolLM2-360M, learning_rate: 5.0e-4}

  # The papers' settings, for a GPU.
  paper:
    corpus: {source: polar}
    lexicon: {min_count: 10}
    generator: {model: meta-llama/Llama-3.1-8B-Instruct, server: vllm}
    augment: {source: llm}
    synthesize:
      eng: {source: llm, hard_negatives: 1827, mimicry: 1096, oversample: 0}
      hau: {source: ajt-release}
    judge:
      counterfactuals: {kind: none}
      eng: {kind: rubric, model: meta-llama/Llama-3.1-8B-Instruct, server: vllm, temperature: 0.3}
      hau: {kind: classifier}
    training:
      study: {model: vinai/bertweet-base, epochs: 3, learning_rate: 5.0e-5, head_boost: 1.0,
        batch_size: 8, warmup: 0.0, freeze_embeddings: false, eval_batch_size: 8}
      eng_encoder: {model: FacebookAI/roberta-base, epochs: 10, learning_rate: 2.0e-5,
        batch_size: 16, freeze_embeddings: false}
      hau_encoder: {model: Davlan/xlm-roberta-base-finetuned-hausa, epochs: 10,
        learning_rate: 2.0e-5, batch_size: 16, freeze_embeddings: false}
      hau_unaugmented: {model: Davlan/xlm-roberta-base-finetuned-hausa, epochs: 10,
        learning_rate: 2.0e-5, batch_size: 16, freeze_embeddings: false}
      multilingual: {model: FacebookAI/xlm-roberta-base, epochs: 10, learning_rate: 2.0e-5,
        batch_size: 16, freeze_embeddings: false}
      lora: {model: meta-llama/Llama-3.1-8B, epochs: 2, learning_rate: 2.0e-4, batch_size: 4,
        accumulation: 4, warmup: 0.0, eval_steps: 80}
    detector:
      seeds: [42, 43, 44]
      folds: 5
      student: {start: {eng: english_small, default: multilingual_small}, remixes: 30000}
      contrasts: true
      use: {eng: [english, decoder], hau: [multilingual], default: [multilingual]}
      encoders:
        english: {model: FacebookAI/roberta-large, epochs: 3, learning_rate: 1.0e-5, batch_size: 16,
          head_boost: 10.0, top_layers: all}
        multilingual: {model: FacebookAI/xlm-roberta-large, epochs: 4, learning_rate: 1.0e-5,
          batch_size: 16}
        decoder: {model: meta-llama/Llama-3.1-8B, learning_rate: 2.0e-4}

  # A first look, on the bundled sample. Its scores mean nothing.
  demo:
    corpus: {source: sample}
    lexicon: {min_count: 4}
    generator: {model: null}
    augment: {source: demo.csv}
    synthesize:
      eng: {source: demo.csv, hard_negatives: 0, mimicry: 0, oversample: 0}
      hau: {source: demo.csv}
    judge:
      counterfactuals: {kind: classifier}
      eng: {kind: classifier}
      hau: {kind: classifier}
    training:
      # Without the boost, subtasks 2 and 3 give every post the same labels in so few steps.
      study: {model: sentence-transformers/all-MiniLM-L6-v2, epochs: 4, learning_rate: 1.0e-4,
        head_boost: 30.0, batch_size: 8, warmup: 0.06, freeze_embeddings: true, eval_batch_size: 32}
      eng_encoder: {model: sentence-transformers/all-MiniLM-L6-v2, epochs: 2, learning_rate: 2.0e-4,
        batch_size: 8, freeze_embeddings: true}
      hau_encoder: {model: sentence-transformers/all-MiniLM-L6-v2, epochs: 6, learning_rate: 2.0e-4,
        batch_size: 8, freeze_embeddings: true}
      # In larger batches it predicts one class until its patience ends.
      hau_unaugmented: {model: sentence-transformers/all-MiniLM-L6-v2, epochs: 6,
        learning_rate: 1.0e-4, batch_size: 4, freeze_embeddings: true}
      multilingual: {model: sentence-transformers/all-MiniLM-L6-v2, epochs: 6,
        learning_rate: 2.0e-4, batch_size: 8, freeze_embeddings: true}
      lora: {model: HuggingFaceTB/SmolLM2-135M, epochs: 1, learning_rate: 1.0e-3, batch_size: 16,
        accumulation: 1, warmup: 0.06, eval_steps: epoch}
    detector:
      seeds: [42]
      folds: 2
      student: {start: {eng: english, default: multilingual}, remixes: 300}
      contrasts: false  # they would outnumber the sample
      use: {eng: [english], hau: [multilingual], default: [multilingual]}
      encoders:
        english: {model: sentence-transformers/all-MiniLM-L6-v2, epochs: 2, learning_rate: 2.0e-4,
          batch_size: 8, head_boost: 10.0, top_layers: all}
        multilingual: {model: sentence-transformers/all-MiniLM-L6-v2, epochs: 2,
          learning_rate: 2.0e-4, batch_size: 8}
        decoder: {model: HuggingFaceTB/SmolLM2-135M, learning_rate: 1.0e-3}
