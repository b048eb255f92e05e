# What `polarlens train` uses: params.yaml as the small profile sees it. A test keeps them equal.
split: {seed: 42, validation: 0.1, internal_test: 0.1}
lexicon: {threshold: 0.75, min_count: 10}
mask: {rate: 0.85, seed: 42}
detector:
  use:
    eng: [english, english_small]
    hau: [multilingual_small]
    default: [multilingual, multilingual_small]
  seeds: [42]
  train_with: []
  remedy: reweight_half
  contrasts: true
  lowercase: auto
  student: {layers: 6, epochs: 2, remixes: 8000}
  encoders:
    english: &encoder
      model: sentence-transformers/all-mpnet-base-v2
      epochs: 3
      learning_rate: 5.0e-5
      batch_size: 32
      accumulation: 1
      warmup: 0.1
      weight_decay: 0.01
      freeze_embeddings: true
      max_length: 128
      head_boost: 10.0
    english_small:
      <<: *encoder
      model: sentence-transformers/all-MiniLM-L6-v2
      learning_rate: 1.0e-4
      head_boost: 30.0
    multilingual:
      <<: *encoder
      model: FacebookAI/xlm-roberta-base
      learning_rate: 4.0e-5
    multilingual_small:
      <<: *encoder
      model: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
      learning_rate: 1.5e-4
      head_boost: 20.0
