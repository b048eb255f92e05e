# A stage depends on exactly the source files it imports and the parameters it reads.
# tests/test_graph.py holds this file to that, and names what is missing or too much.

vars:
  # Each subtask, and the parameter that sets its number of counterfactuals.
  - subtasks: {subtask1: cap, subtask2: swaps, subtask3: swaps}
    synthetic_sets:
      subtask1: {language: eng, judge: counterfactuals}
      subtask2: {language: eng, judge: counterfactuals}
      subtask3: {language: eng, judge: counterfactuals}
      eng: {language: eng, judge: eng}
      hau: {language: hau, judge: hau}
    study:
      plain-subtask1: {subtask: subtask1, posts: data/split/eng/train.csv}
      plain-subtask2: {subtask: subtask2, posts: data/split/eng/train.csv}
      plain-subtask3: {subtask: subtask3, posts: data/split/eng/train.csv}
      masked-subtask1: {subtask: subtask1, posts: data/training/masked.csv}
      masked-subtask2: {subtask: subtask2, posts: data/training/masked.csv}
      masked-subtask3: {subtask: subtask3, posts: data/training/masked.csv}
      augmented-subtask1: {subtask: subtask1, posts: data/training/augmented-subtask1.csv}
      augmented-subtask2: {subtask: subtask2, posts: data/training/augmented-subtask2.csv}
      augmented-subtask3: {subtask: subtask3, posts: data/training/augmented-subtask3.csv}

stages:
  check:
    cmd: python src/stage.py check
    deps:
      - data/corpora
      - src/polarlens/corpus/polar.sha256
      - src/stage.py
      - src/polarlens/stages/check.py
      - src/polarlens/augmentation/settings.py
      - src/polarlens/configuration/needs.py
      - src/polarlens/configuration/profiles.py
      - src/polarlens/configuration/schema.py
      - src/polarlens/configuration/unused.py
      - src/polarlens/corpus/download.py
      - src/polarlens/corpus/polar.py
      - src/polarlens/corpus/settings.py
      - src/polarlens/detector/settings.py
      - src/polarlens/ensemble/settings.py
      - src/polarlens/errors.py
      - src/polarlens/files.py
      - src/polarlens/judging/settings.py
      - src/polarlens/lexicon/settings.py
      - src/polarlens/llm/request.py
      - src/polarlens/llm/settings.py
      - src/polarlens/params.py
      - src/polarlens/preflight/needs.py
      - src/polarlens/shortcut/settings.py
      - src/polarlens/training/settings.py
      - src/polarlens/trees.py
    params:
      - params.yaml:
    outs:
      - data/params.checked
      - data/needs.json

  fetch:
    foreach: ${languages}
    do:
      cmd: python src/stage.py fetch ${item}
      deps:
        - data/params.checked
        - data/corpora
        - data/sample
        - src/polarlens/corpus/polar.sha256
        - src/stage.py
        - src/polarlens/stages/fetch.py
        - src/polarlens/corpus/csv_records.py
        - src/polarlens/corpus/download.py
        - src/polarlens/corpus/labelled_csv.py
        - src/polarlens/corpus/labels.py
        - src/polarlens/corpus/normalize.py
        - src/polarlens/corpus/own.py
        - src/polarlens/corpus/polar.py
        - src/polarlens/corpus/settings.py
        - src/polarlens/errors.py
        - src/polarlens/files.py
        - src/polarlens/params.py
      params:
        - corpus
        - profiles.${profile}.corpus
      outs:
        - data/raw/${item}

  split:
    foreach: ${languages}
    do:
      cmd: python src/stage.py split ${item}
      deps:
        - data/raw/${item}
        - src/polarlens/shortcut/probe_sets/eng.yaml
        - src/polarlens/shortcut/probe_sets/hau.yaml
        - src/stage.py
        - src/polarlens/stages/split.py
        - src/polarlens/corpus/labels.py
        - src/polarlens/corpus/normalize.py
        - src/polarlens/corpus/settings.py
        - src/polarlens/corpus/split.py
        - src/polarlens/errors.py
        - src/polarlens/files.py
        - src/polarlens/params.py
        - src/polarlens/shortcut/probes.py
      params:
        - split
      outs:
        - data/split/${item}/train.csv
        - data/split/${item}/validation.csv
        - data/split/${item}/internal_test.csv
        - data/split/${item}/official_texts.csv
        - data/split/${item}/probes.csv
        - data/gold/${item}.csv

  # Before the detectors, which do not depend on it: `dvc repro detector@eng` needs no LLM.
  preflight:
    cmd: python src/stage.py preflight
    deps:
      - data/needs.json
      - src/stage.py
      - src/polarlens/stages/preflight.py
      - src/polarlens/errors.py
      - src/polarlens/files.py
      - src/polarlens/llm/chat.py
      - src/polarlens/llm/launcher.py
      - src/polarlens/llm/remote.py
      - src/polarlens/llm/request.py
      - src/polarlens/llm/settings.py
      - src/polarlens/params.py
      - src/polarlens/preflight/checks.py
      - src/polarlens/preflight/memory.py
      - src/polarlens/preflight/needs.py
      - src/polarlens/pretrained.py
    outs:
      - data/needs.checked

  gather:
    foreach: ${languages}
    do:
      cmd: python src/stage.py gather ${item}
      deps:
        - data/split
        - src/polarlens/shortcut/contrast_sets/eng.yaml
        - src/polarlens/shortcut/contrast_sets/hau.yaml
        - src/stage.py
        - src/polarlens/stages/gather.py
        - src/polarlens/corpus/labels.py
        - src/polarlens/corpus/normalize.py
        - src/polarlens/corpus/parts.py
        - src/polarlens/detector/gathering.py
        - src/polarlens/detector/reading.py
        - src/polarlens/detector/settings.py
        - src/polarlens/errors.py
        - src/polarlens/files.py
        - src/polarlens/lexicon/blind.py
        - src/polarlens/lexicon/content.py
        - src/polarlens/lexicon/masking.py
        - src/polarlens/lexicon/pmi.py
        - src/polarlens/lexicon/settings.py
        - src/polarlens/lexicon/terms.py
        - src/polarlens/params.py
        - src/polarlens/shortcut/contrasts.py
        - src/polarlens/shortcut/letter_case.py
        - src/polarlens/shortcut/remedies.py
        - src/polarlens/training/settings.py
      params:
        - detector
        - lexicon
        - mask
        - profiles.${profile}.detector
        - profiles.${profile}.lexicon
      outs:
        - data/detector/${item}

  encoders:
    foreach: ${languages}
    do:
      cmd: python src/stage.py encoders ${item}
      deps:
        - data/detector/${item}
        - src/stage.py
        - src/polarlens/stages/encoders.py
        - src/polarlens/classifier/architectures.py
        - src/polarlens/classifier/backbone.py
        - src/polarlens/classifier/folder.py
        - src/polarlens/classifier/manifest.py
        - src/polarlens/classifier/model.py
        - src/polarlens/corpus/labels.py
        - src/polarlens/detector/encoder.py
        - src/polarlens/detector/objective.py
        - src/polarlens/detector/settings.py
        - src/polarlens/errors.py
        - src/polarlens/evaluation/decisions.py
        - src/polarlens/files.py
        - src/polarlens/hardware.py
        - src/polarlens/lexicon/blind.py
        - src/polarlens/params.py
        - src/polarlens/pretrained.py
        - src/polarlens/seeds.py
        - src/polarlens/training/batches.py
        - src/polarlens/training/checkpoints.py
        - src/polarlens/training/dropout.py
        - src/polarlens/training/optimizer.py
        - src/polarlens/training/processes.py
        - src/polarlens/training/settings.py
        - src/polarlens/training/start.py
        - src/polarlens/training/steps.py
      outs:
        - models/encoders/${item}
        - metrics/detectors/${item}-loss.csv: {cache: false}

  student:
    foreach: ${languages}
    do:
      cmd: python src/stage.py student ${item}
      deps:
        - models/encoders/${item}
        - data/detector/${item}
        - src/stage.py
        - src/polarlens/stages/student.py
        - src/polarlens/classifier/architectures.py
        - src/polarlens/classifier/backbone.py
        - src/polarlens/classifier/folder.py
        - src/polarlens/classifier/manifest.py
        - src/polarlens/classifier/model.py
        - src/polarlens/corpus/labels.py
        - src/polarlens/detector/blend.py
        - src/polarlens/detector/encoder.py
        - src/polarlens/detector/members.py
        - src/polarlens/detector/ngrams.py
        - src/polarlens/detector/objective.py
        - src/polarlens/detector/settings.py
        - src/polarlens/detector/student.py
        - src/polarlens/errors.py
        - src/polarlens/evaluation/decisions.py
        - src/polarlens/files.py
        - src/polarlens/hardware.py
        - src/polarlens/inference/batches.py
        - src/polarlens/inference/bert.py
        - src/polarlens/inference/encoder.py
        - src/polarlens/inference/graph.py
        - src/polarlens/inference/in_8_bits.py
        - src/polarlens/inference/in_torch.py
        - src/polarlens/inference/runtime.py
        - src/polarlens/lexicon/blind.py
        - src/polarlens/lexicon/terms.py
        - src/polarlens/params.py
        - src/polarlens/pretrained.py
        - src/polarlens/seeds.py
        - src/polarlens/training/batches.py
        - src/polarlens/training/checkpoints.py
        - src/polarlens/training/dropout.py
        - src/polarlens/training/optimizer.py
        - src/polarlens/training/processes.py
        - src/polarlens/training/settings.py
        - src/polarlens/training/start.py
        - src/polarlens/training/steps.py
      params:
        - detector.student
        - profiles.${profile}.detector.student
      outs:
        - models/students/${item}

  detector:
    foreach: ${languages}
    do:
      cmd: python src/stage.py detector ${item}
      deps:
        - models/encoders/${item}
        - models/students/${item}
        - data/detector/${item}
        - data/split/${item}/validation.csv
        - data/split/${item}/internal_test.csv
        - src/polarlens/corpus/polar.sha256
        - src/polarlens/detector/card.md.jinja
        - src/stage.py
        - src/polarlens/stages/detector.py
        - src/polarlens/classifier/architectures.py
        - src/polarlens/classifier/backbone.py
        - src/polarlens/classifier/folder.py
        - src/polarlens/classifier/manifest.py
        - src/polarlens/classifier/model.py
        - src/polarlens/corpus/download.py
        - src/polarlens/corpus/labels.py
        - src/polarlens/corpus/normalize.py
        - src/polarlens/corpus/parts.py
        - src/polarlens/corpus/polar.py
        - src/polarlens/corpus/posts.py
        - src/polarlens/corpus/settings.py
        - src/polarlens/detector/assemble.py
        - src/polarlens/detector/blend.py
        - src/polarlens/detector/blend_fitting.py
        - src/polarlens/detector/card.py
        - src/polarlens/detector/cuts.py
        - src/polarlens/detector/languages.py
        - src/polarlens/detector/members.py
        - src/polarlens/detector/model.py
        - src/polarlens/detector/ngram_fitting.py
        - src/polarlens/detector/ngrams.py
        - src/polarlens/detector/objective.py
        - src/polarlens/detector/reading.py
        - src/polarlens/detector/serving.py
        - src/polarlens/detector/settings.py
        - src/polarlens/detector/status.py
        - src/polarlens/errors.py
        - src/polarlens/evaluation/decisions.py
        - src/polarlens/evaluation/f1.py
        - src/polarlens/evaluation/join.py
        - src/polarlens/evaluation/scores.py
        - src/polarlens/files.py
        - src/polarlens/hardware.py
        - src/polarlens/inference/batches.py
        - src/polarlens/inference/bert.py
        - src/polarlens/inference/encoder.py
        - src/polarlens/inference/graph.py
        - src/polarlens/inference/in_8_bits.py
        - src/polarlens/inference/in_torch.py
        - src/polarlens/inference/runtime.py
        - src/polarlens/lexicon/blind.py
        - src/polarlens/lexicon/content.py
        - src/polarlens/lexicon/masking.py
        - src/polarlens/lexicon/pmi.py
        - src/polarlens/lexicon/settings.py
        - src/polarlens/lexicon/terms.py
        - src/polarlens/params.py
        - src/polarlens/pretrained.py
        - src/polarlens/shortcut/remedies.py
        - src/polarlens/training/batches.py
        - src/polarlens/training/settings.py
      params:
        - corpus
        - lexicon
        - profiles.${profile}.corpus
        - profiles.${profile}.lexicon
      outs:
        - models/detector/${item}
        - metrics/detectors/${item}.json: {cache: false}

  detect:
    foreach: ${languages}
    do:
      cmd: python src/stage.py detect ${item}
      deps:
        - models/detector/${item}
        - data/split/${item}
        - src/stage.py
        - src/polarlens/stages/detect.py
        - src/polarlens/classifier/architectures.py
        - src/polarlens/classifier/backbone.py
        - src/polarlens/classifier/folder.py
        - src/polarlens/classifier/manifest.py
        - src/polarlens/classifier/model.py
        - src/polarlens/corpus/labels.py
        - src/polarlens/corpus/normalize.py
        - src/polarlens/corpus/parts.py
        - src/polarlens/corpus/posts.py
        - src/polarlens/detector/blend.py
        - src/polarlens/detector/languages.py
        - src/polarlens/detector/members.py
        - src/polarlens/detector/model.py
        - src/polarlens/detector/ngrams.py
        - src/polarlens/detector/reading.py
        - src/polarlens/detector/serving.py
        - src/polarlens/detector/status.py
        - src/polarlens/errors.py
        - src/polarlens/evaluation/decisions.py
        - src/polarlens/files.py
        - src/polarlens/hardware.py
        - src/polarlens/inference/batches.py
        - src/polarlens/inference/bert.py
        - src/polarlens/inference/encoder.py
        - src/polarlens/inference/graph.py
        - src/polarlens/inference/in_8_bits.py
        - src/polarlens/inference/in_torch.py
        - src/polarlens/inference/runtime.py
        - src/polarlens/lexicon/terms.py
        - src/polarlens/pretrained.py
        - src/polarlens/training/batches.py
      outs:
        - data/predictions/${item}/detector.csv

  lexicon:
    cmd: python src/stage.py lexicon
    deps:
      - data/split/eng/train.csv
      - src/stage.py
      - src/polarlens/stages/lexicon.py
      - src/polarlens/corpus/labels.py
      - src/polarlens/errors.py
      - src/polarlens/files.py
      - src/polarlens/lexicon/pmi.py
      - src/polarlens/lexicon/settings.py
      - src/polarlens/lexicon/terms.py
      - src/polarlens/params.py
    params:
      - lexicon
      - profiles.${profile}.lexicon
    outs:
      - data/lexicon.csv

  mask:
    cmd: python src/stage.py mask
    deps:
      - data/split/eng/train.csv
      - data/lexicon.csv
      - src/stage.py
      - src/polarlens/stages/mask.py
      - src/polarlens/errors.py
      - src/polarlens/files.py
      - src/polarlens/lexicon/blind.py
      - src/polarlens/lexicon/masking.py
      - src/polarlens/lexicon/settings.py
      - src/polarlens/lexicon/terms.py
      - src/polarlens/params.py
    params:
      - mask
    outs:
      - data/training/masked.csv

  counterfactuals:
    foreach: ${subtasks}
    do:
      cmd: python src/stage.py counterfactuals ${key}
      deps:
        - data/split/eng/train.csv
        - data/lexicon.csv
        - data/needs.checked
        - data/sources/counterfactuals
        - src/polarlens/augmentation/prompts/neutral_rewrite.txt
        - src/polarlens/augmentation/prompts/polarized_swap.txt
        - src/polarlens/augmentation/prompts/preserving_swap.txt
        - src/stage.py
        - src/polarlens/stages/counterfactuals.py
        - src/polarlens/augmentation/counterfactuals.py
        - src/polarlens/augmentation/drafts.py
        - src/polarlens/augmentation/imported.py
        - src/polarlens/augmentation/oversampling.py
        - src/polarlens/augmentation/screening.py
        - src/polarlens/augmentation/settings.py
        - src/polarlens/corpus/csv_records.py
        - src/polarlens/corpus/labelled_csv.py
        - src/polarlens/corpus/labels.py
        - src/polarlens/corpus/normalize.py
        - src/polarlens/errors.py
        - src/polarlens/files.py
        - src/polarlens/hardware.py
        - src/polarlens/lexicon/content.py
        - src/polarlens/lexicon/terms.py
        - src/polarlens/llm/cache.py
        - src/polarlens/llm/chat.py
        - src/polarlens/llm/client.py
        - src/polarlens/llm/launcher.py
        - src/polarlens/llm/local.py
        - src/polarlens/llm/packed_linear.py
        - src/polarlens/llm/prompts.py
        - src/polarlens/llm/remote.py
        - src/polarlens/llm/request.py
        - src/polarlens/llm/settings.py
        - src/polarlens/llm/token_pool.py
        - src/polarlens/llm/transcript.py
        - src/polarlens/params.py
        - src/polarlens/pretrained.py
        - src/polarlens/seeds.py
      params:
        - augment.${item}
        - augment.source
        - augment.sampling
        - generator
        - llm
        - profiles.${profile}.augment
        - profiles.${profile}.generator
      outs:
        - data/synthetic/${key}/generated.csv
        # It persists, so that the next run starts from these replies, pulled ones too.
        - data/synthetic/${key}/generator-replies.json: {persist: true}

  synthesize:
    foreach: [eng, hau]
    do:
      cmd: python src/stage.py synthesize ${item}
      deps:
        - data/split/${item}/train.csv
        - data/needs.checked
        - data/sources/${item}
        - src/polarlens/augmentation/prompts/hard_negative.txt
        - src/polarlens/augmentation/prompts/mimicry.txt
        - src/polarlens/augmentation/prompts/oversample.txt
        - src/polarlens/augmentation/release.sha256
        - src/polarlens/augmentation/taxonomy.yaml
        - src/stage.py
        - src/polarlens/stages/synthesize.py
        - src/polarlens/augmentation/drafts.py
        - src/polarlens/augmentation/generators.py
        - src/polarlens/augmentation/imported.py
        - src/polarlens/augmentation/release.py
        - src/polarlens/augmentation/screening.py
        - src/polarlens/augmentation/settings.py
        - src/polarlens/corpus/csv_records.py
        - src/polarlens/corpus/download.py
        - src/polarlens/corpus/labelled_csv.py
        - src/polarlens/corpus/labels.py
        - src/polarlens/corpus/normalize.py
        - src/polarlens/errors.py
        - src/polarlens/files.py
        - src/polarlens/hardware.py
        - src/polarlens/lexicon/terms.py
        - src/polarlens/llm/cache.py
        - src/polarlens/llm/chat.py
        - src/polarlens/llm/client.py
        - src/polarlens/llm/launcher.py
        - src/polarlens/llm/local.py
        - src/polarlens/llm/packed_linear.py
        - src/polarlens/llm/prompts.py
        - src/polarlens/llm/remote.py
        - src/polarlens/llm/request.py
        - src/polarlens/llm/settings.py
        - src/polarlens/llm/token_pool.py
        - src/polarlens/llm/transcript.py
        - src/polarlens/params.py
        - src/polarlens/pretrained.py
        - src/polarlens/seeds.py
      params:
        - synthesize.${item}
        - generator
        - llm
        - profiles.${profile}.synthesize.${item}
        - profiles.${profile}.generator
      outs:
        - data/synthetic/${item}/generated.csv
        - data/synthetic/${item}/generator-replies.json: {persist: true}

  judge:
    foreach: ${synthetic_sets}
    do:
      cmd: python src/stage.py judge ${key} ${item.language} ${item.judge}
      deps:
        - data/split/${item.language}/train.csv
        - data/synthetic/${key}/generated.csv
        - src/polarlens/judging/prompts/rubric.txt
        - src/polarlens/judging/prompts/yes_no.txt
        - src/stage.py
        - src/polarlens/stages/judge.py
        - src/polarlens/corpus/labels.py
        - src/polarlens/errors.py
        - src/polarlens/files.py
        - src/polarlens/hardware.py
        - src/polarlens/judging/classifier.py
        - src/polarlens/judging/rubric.py
        - src/polarlens/judging/settings.py
        - src/polarlens/judging/verdicts.py
        - src/polarlens/judging/yes_no.py
        - src/polarlens/llm/cache.py
        - src/polarlens/llm/chat.py
        - src/polarlens/llm/client.py
        - src/polarlens/llm/launcher.py
        - src/polarlens/llm/local.py
        - src/polarlens/llm/packed_linear.py
        - src/polarlens/llm/prompts.py
        - src/polarlens/llm/remote.py
        - src/polarlens/llm/request.py
        - src/polarlens/llm/settings.py
        - src/polarlens/llm/token_pool.py
        - src/polarlens/llm/transcript.py
        - src/polarlens/params.py
        - src/polarlens/pretrained.py
        - src/polarlens/seeds.py
      params:
        - llm
        - judge.audit
        - judge.${item.judge}
        - profiles.${profile}.judge.${item.judge}
      outs:
        - data/synthetic/${key}/judged.csv
        - data/synthetic/${key}/judge.json
        - data/synthetic/${key}/judge-replies.json: {persist: true}

  select:
    foreach: ${synthetic_sets}
    do:
      cmd: python src/stage.py select ${key}
      deps:
        - data/synthetic/${key}/judged.csv
        - data/synthetic/${key}/judge.json
        - data/synthetic/${key}/generator-replies.json
        - data/synthetic/${key}/judge-replies.json
        - src/stage.py
        - src/polarlens/stages/select.py
        - src/polarlens/corpus/labels.py
        - src/polarlens/errors.py
        - src/polarlens/files.py
        - src/polarlens/judging/selection.py
        - src/polarlens/llm/request.py
        - src/polarlens/llm/transcript.py
        - src/polarlens/params.py
      params:
        - judge.threshold
      outs:
        - data/synthetic/${key}/kept.csv
        - metrics/synthetic/${key}.json: {cache: false}

  augment:
    foreach: ${subtasks}
    do:
      cmd: python src/stage.py mix augmented-${key} eng ${key} 1
      deps:
        - data/split/eng/train.csv
        - data/synthetic/${key}/kept.csv
        - src/stage.py
        - src/polarlens/stages/mix.py
        - src/polarlens/corpus/labels.py
        - src/polarlens/errors.py
        - src/polarlens/files.py
        - src/polarlens/training/mixing.py
      outs:
        - data/training/augmented-${key}.csv

  study:
    foreach: ${study}
    do:
      cmd: python src/stage.py train study ${key} study eng ${item.subtask} ${item.posts}
      deps:
        - ${item.posts}
        - data/needs.checked
        - data/split/eng/validation.csv
        - src/stage.py
        - src/polarlens/stages/train.py
        - src/polarlens/classifier/architectures.py
        - src/polarlens/classifier/backbone.py
        - src/polarlens/classifier/folder.py
        - src/polarlens/classifier/manifest.py
        - src/polarlens/classifier/model.py
        - src/polarlens/corpus/labels.py
        - src/polarlens/corpus/parts.py
        - src/polarlens/errors.py
        - src/polarlens/evaluation/decisions.py
        - src/polarlens/evaluation/f1.py
        - src/polarlens/files.py
        - src/polarlens/hardware.py
        - src/polarlens/lexicon/blind.py
        - src/polarlens/params.py
        - src/polarlens/pretrained.py
        - src/polarlens/seeds.py
        - src/polarlens/training/batches.py
        - src/polarlens/training/checkpoints.py
        - src/polarlens/training/dropout.py
        - src/polarlens/training/fit.py
        - src/polarlens/training/optimizer.py
        - src/polarlens/training/processes.py
        - src/polarlens/training/settings.py
        - src/polarlens/training/start.py
        - src/polarlens/training/steps.py
      params:
        - training.seed
        - training.study
        - profiles.${profile}.training.study
      outs:
        - models/study/${key}
        - metrics/curves/${key}.csv: {cache: false}
        - metrics/models/${key}.json: {cache: false}

  predict_study:
    foreach: ${study}
    do:
      cmd: python src/stage.py predict study ${key} eng
      deps:
        - models/study/${key}
        - data/split/eng
        - src/stage.py
        - src/polarlens/stages/predict.py
        - src/polarlens/classifier/architectures.py
        - src/polarlens/classifier/backbone.py
        - src/polarlens/classifier/folder.py
        - src/polarlens/classifier/manifest.py
        - src/polarlens/classifier/model.py
        - src/polarlens/corpus/parts.py
        - src/polarlens/errors.py
        - src/polarlens/files.py
        - src/polarlens/hardware.py
        - src/polarlens/pretrained.py
      outs:
        - data/predictions/eng/study/${key}.csv

  thresholds:
    cmd: python src/stage.py thresholds
    deps:
      - data/split/eng/validation.csv
      - data/predictions/eng/study
      - src/stage.py
      - src/polarlens/stages/thresholds.py
      - src/polarlens/corpus/labels.py
      - src/polarlens/errors.py
      - src/polarlens/evaluation/f1.py
      - src/polarlens/evaluation/join.py
      - src/polarlens/evaluation/study.py
      - src/polarlens/evaluation/thresholds.py
      - src/polarlens/files.py
    outs:
      - metrics/thresholds.json: {cache: false}

  mix:
    foreach: ${members}
    do:
      cmd: python src/stage.py mix ${key} ${item.language} ${item.language} ${item.share}
      deps:
        - data/split/${item.language}/train.csv
        - data/synthetic/${item.language}/kept.csv
        - src/stage.py
        - src/polarlens/stages/mix.py
        - src/polarlens/corpus/labels.py
        - src/polarlens/errors.py
        - src/polarlens/files.py
        - src/polarlens/training/mixing.py
      outs:
        - data/training/${key}.csv

  member:
    foreach: ${members}
    do:
      cmd: >-
        python src/stage.py train members ${key} ${item.recipe} ${item.language} subtask1
        data/training/${key}.csv
      deps:
        - data/training/${key}.csv
        - data/split/${item.language}/validation.csv
        - data/split/${item.language}/internal_test.csv
        - src/stage.py
        - src/polarlens/stages/train.py
        - src/polarlens/classifier/architectures.py
        - src/polarlens/classifier/backbone.py
        - src/polarlens/classifier/folder.py
        - src/polarlens/classifier/manifest.py
        - src/polarlens/classifier/model.py
        - src/polarlens/corpus/labels.py
        - src/polarlens/corpus/parts.py
        - src/polarlens/errors.py
        - src/polarlens/evaluation/decisions.py
        - src/polarlens/evaluation/f1.py
        - src/polarlens/files.py
        - src/polarlens/hardware.py
        - src/polarlens/lexicon/blind.py
        - src/polarlens/params.py
        - src/polarlens/pretrained.py
        - src/polarlens/seeds.py
        - src/polarlens/training/batches.py
        - src/polarlens/training/checkpoints.py
        - src/polarlens/training/dropout.py
        - src/polarlens/training/fit.py
        - src/polarlens/training/optimizer.py
        - src/polarlens/training/processes.py
        - src/polarlens/training/settings.py
        - src/polarlens/training/start.py
        - src/polarlens/training/steps.py
      params:
        - training.seed
        - training.${item.recipe}
        - profiles.${profile}.training.${item.recipe}
      outs:
        - models/members/${key}
        - metrics/curves/${key}.csv: {cache: false}
        - metrics/models/${key}.json: {cache: false}

  predict_member:
    foreach: ${members}
    do:
      cmd: python src/stage.py predict members ${key} ${item.language}
      deps:
        - models/members/${key}
        - data/split/${item.language}
        - src/stage.py
        - src/polarlens/stages/predict.py
        - src/polarlens/classifier/architectures.py
        - src/polarlens/classifier/backbone.py
        - src/polarlens/classifier/folder.py
        - src/polarlens/classifier/manifest.py
        - src/polarlens/classifier/model.py
        - src/polarlens/corpus/parts.py
        - src/polarlens/errors.py
        - src/polarlens/files.py
        - src/polarlens/hardware.py
        - src/polarlens/pretrained.py
      outs:
        - data/predictions/${item.language}/members/${key}.csv

  vote:
    foreach: [eng, hau]
    do:
      cmd: python src/stage.py vote ${item}
      deps:
        - data/predictions/${item}/members
        - data/split/${item}/validation.csv
        - data/split/${item}/internal_test.csv
        - src/stage.py
        - src/polarlens/stages/vote.py
        - src/polarlens/corpus/labels.py
        - src/polarlens/corpus/parts.py
        - src/polarlens/ensemble/settings.py
        - src/polarlens/ensemble/voting.py
        - src/polarlens/errors.py
        - src/polarlens/evaluation/f1.py
        - src/polarlens/evaluation/join.py
        - src/polarlens/files.py
        - src/polarlens/params.py
      params:
        - members
        - ensemble.${item}
      outs:
        - data/predictions/${item}/ajt.csv
        - metrics/weights/${item}.json: {cache: false}

  evaluate:
    cmd: python src/stage.py evaluate
    deps:
      - data/gold
      - data/predictions
      - data/split
      - metrics/detectors
      - metrics/models
      - metrics/thresholds.json
      - metrics/weights
      - src/stage.py
      - src/polarlens/stages/evaluate.py
      - src/polarlens/augmentation/settings.py
      - src/polarlens/corpus/labels.py
      - src/polarlens/corpus/parts.py
      - src/polarlens/corpus/settings.py
      - src/polarlens/errors.py
      - src/polarlens/evaluation/decisions.py
      - src/polarlens/evaluation/entries.py
      - src/polarlens/evaluation/f1.py
      - src/polarlens/evaluation/join.py
      - src/polarlens/evaluation/scores.py
      - src/polarlens/evaluation/study.py
      - src/polarlens/files.py
      - src/polarlens/llm/request.py
      - src/polarlens/llm/settings.py
      - src/polarlens/params.py
    params:
      - profile
      - languages
      - corpus
      - profiles.${profile}.corpus
    metrics:
      - metrics/scores.json: {cache: false}
    outs:
      - metrics/details.json: {cache: false}

  report:
    cmd: python src/stage.py report
    deps:
      - data/gold
      - data/predictions
      - data/split
      - data/synthetic
      - metrics/detectors
      - metrics/models
      - metrics/synthetic
      - metrics/thresholds.json
      - metrics/weights
      - src/polarlens/report/leaderboard.csv
      - src/polarlens/report/page.html.jinja
      - src/stage.py
      - src/polarlens/stages/report.py
      - src/polarlens/augmentation/settings.py
      - src/polarlens/corpus/labels.py
      - src/polarlens/corpus/normalize.py
      - src/polarlens/corpus/parts.py
      - src/polarlens/corpus/settings.py
      - src/polarlens/errors.py
      - src/polarlens/evaluation/decisions.py
      - src/polarlens/evaluation/entries.py
      - src/polarlens/evaluation/f1.py
      - src/polarlens/evaluation/join.py
      - src/polarlens/evaluation/scores.py
      - src/polarlens/evaluation/statistics.py
      - src/polarlens/evaluation/study.py
      - src/polarlens/files.py
      - src/polarlens/lexicon/blind.py
      - src/polarlens/lexicon/content.py
      - src/polarlens/lexicon/masking.py
      - src/polarlens/lexicon/pmi.py
      - src/polarlens/lexicon/settings.py
      - src/polarlens/lexicon/terms.py
      - src/polarlens/llm/request.py
      - src/polarlens/llm/settings.py
      - src/polarlens/params.py
      - src/polarlens/report/calibration.py
      - src/polarlens/report/charts.py
      - src/polarlens/report/comparisons.py
      - src/polarlens/report/mistakes.py
      - src/polarlens/report/page.py
      - src/polarlens/report/shortcuts.py
      - src/polarlens/report/standings.py
      - src/polarlens/report/synthetic.py
      - src/polarlens/shortcut/audit.py
      - src/polarlens/shortcut/remedies.py
    params:
      - profile
      - languages
      - corpus
      - lexicon
      - profiles.${profile}.corpus
      - profiles.${profile}.lexicon
    outs:
      - reports/report.html: {cache: false}
      - reports/report.md: {cache: false}
      - reports/report.tex: {cache: false}

  track:
    cmd: python src/stage.py track
    deps:
      - data/detector
      - metrics/curves
      - metrics/details.json
      - metrics/detectors
      - metrics/models
      - metrics/scores.json
      - metrics/weights
      - src/stage.py
      - src/polarlens/stages/track.py
      - src/polarlens/errors.py
      - src/polarlens/files.py
      - src/polarlens/params.py
      - src/polarlens/tracking/runs.py
      - src/polarlens/tracking/store.py
      - src/polarlens/trees.py
    params:
      - params.yaml:

plots:
  - metrics/curves:
      x: epoch
      y: [train_loss, validation_loss]
      y_label: binary cross-entropy
