# `check` hashes the code that each stage can reach into fingerprints/, and writes params.yaml with
# the profile's values filled in to resolved.json. Every other stage depends on its one fingerprint,
# the files that it reads and its own parameters. tests/test_graph.py holds this file to the code.

vars:
  # These merge with params.yaml, so that `-S '~members'` leaves no member, and not a missing key.
  - members: {}
    study: {subtasks: {}, methods: {}}

stages:
  check:
    cmd: python src/stage.py setup.check
    deps: [src, data/corpora, data/sources]
    params:
      - params.yaml:
    outs:
      - fingerprints: {cache: false, persist: true}
      - resolved.json: {cache: false, persist: true}
      - data/needs.json

  # The real posts

  fetch:
    foreach: ${languages}
    do:
      cmd: python src/stage.py corpus.fetch ${item}
      deps: [fingerprints/corpus.fetch, data/corpora, data/sample]
      params:
        - resolved.json: [corpus]
      outs:
        - data/raw/${item}

  split:
    foreach: ${languages}
    do:
      cmd: python src/stage.py corpus.split ${item}
      deps:
        - fingerprints/corpus.split
        - data/raw/${item}
      params:
        - resolved.json: [split]
      outs:
        - data/split/${item}
        - data/gold/${item}.csv

  outside:
    foreach: ${languages}
    do:
      cmd: python src/stage.py corpus.outside ${item}
      deps:
        - fingerprints/corpus.outside
        - data/raw/${item}
      params:
        - resolved.json: [corpus]
      outs:
        - data/outside/${item}
        - data/gold/outside/${item}.csv

  # It stands before the detectors, which do not depend on it: they need no LLM.
  preflight:
    cmd: python src/stage.py setup.preflight
    deps: [fingerprints/setup.preflight, data/needs.json]
    outs: [data/needs.checked]

  # The detectors

  gather:
    foreach: ${languages}
    do:
      cmd: python src/stage.py detector.gather ${item}
      deps: [fingerprints/detector.gather, data/split, "data/outside/${item}"]
      params:
        - resolved.json: [detector, lexicon, mask]
      outs:
        - data/detector/${item}

  encoders:
    foreach: ${languages}
    do:
      cmd: python src/stage.py training.encoders ${item}
      deps:
        - fingerprints/training.encoders
        - data/detector/${item}
      outs:
        - models/encoders/${item}

  student:
    foreach: ${languages}
    do:
      cmd: python src/stage.py training.student ${item}
      deps:
        - fingerprints/training.student
        - data/detector/${item}
        - models/encoders/${item}
      params:
        - resolved.json: [detector.student]
      outs:
        - models/students/${item}

  detector:
    foreach: ${languages}
    do:
      cmd: python src/stage.py detector.build ${item}
      deps:
        - fingerprints/detector.build
        - data/detector/${item}
        - data/outside/${item}/dev.csv
        - models/encoders/${item}
        - models/students/${item}
      params:
        - resolved.json: [corpus, lexicon]
      outs:
        - models/detector/${item}
        - data/out_of_fold/${item}.csv

  detect:
    foreach: ${languages}
    do:
      cmd: python src/stage.py detector.detect ${item}
      deps:
        - fingerprints/detector.detect
        - data/split/${item}
        - data/outside/${item}/test_texts.csv
        - data/out_of_fold/${item}.csv
        - models/detector/${item}
      outs:
        - data/predictions/${item}/detector.csv

  evaluate_detector:
    foreach: ${languages}
    do:
      cmd: python src/stage.py evaluation.detector ${item}
      deps:
        - fingerprints/evaluation.detector
        - data/gold/${item}.csv
        - data/gold/outside/${item}.csv
        - data/split/${item}
        - data/predictions/${item}/detector.csv
        - models/detector/${item}/training.json
        - models/encoders/${item}/curve.csv
      outs:
        - metrics/detectors/${item}.json: {cache: false}
        - metrics/detectors/${item}-loss.csv: {cache: false}
      metrics:
        - metrics/test/detector-${item}.json: {cache: false}

  # The counterfactual study

  lexicon:
    cmd: python src/stage.py corpus.lexicon ${study.language}
    deps: [fingerprints/corpus.lexicon, "data/split/${study.language}/train.csv"]
    params:
      - resolved.json: [lexicon]
    outs: [data/lexicon.csv]

  plain:
    cmd: python src/stage.py corpus.plain ${study.language}
    deps: [fingerprints/corpus.plain, "data/split/${study.language}/train.csv"]
    outs:
      - data/training/plain-subtask1.csv
      - data/training/plain-subtask2.csv
      - data/training/plain-subtask3.csv

  mask:
    cmd: python src/stage.py corpus.mask ${study.language}
    deps: [fingerprints/corpus.mask, "data/split/${study.language}/train.csv", data/lexicon.csv]
    params:
      - resolved.json: [mask]
    outs:
      - data/training/masked-subtask1.csv
      - data/training/masked-subtask2.csv
      - data/training/masked-subtask3.csv

  counterfactuals:
    foreach: ${study.subtasks}
    do:
      cmd: python src/stage.py synthetic.counterfactuals ${key} ${study.language}
      deps:
        - fingerprints/synthetic.counterfactuals
        - data/needs.checked
        - data/split/${study.language}/train.csv
        - data/lexicon.csv
        - data/sources/counterfactuals
      params:
        - resolved.json:
            - augment.${item}
            - augment.prompts.${item}
            - augment.source
            - augment.sampling
            - generator
            - language_names
            - llm
      outs:
        - data/synthetic/${key}/generated.csv
        - data/synthetic/${key}/generator-replies.json

  judge:
    foreach: ${study.subtasks}
    do:
      cmd: python src/stage.py synthetic.judge ${key} ${study.language} counterfactuals
      deps:
        - fingerprints/synthetic.judge
        - data/split/${study.language}/train.csv
        - data/synthetic/${key}/generated.csv
      params:
        - resolved.json: [language_names, llm, judge.audit, judge.counterfactuals]
      outs:
        - data/synthetic/${key}/judged.csv
        - data/synthetic/${key}/judge.json
        - data/synthetic/${key}/judge-replies.json

  select: &select
    matrix:
      set: ${study.subtasks}
    cmd: python src/stage.py synthetic.select ${key}
    deps:
      - fingerprints/synthetic.select
      - data/synthetic/${key}/judged.csv
      - data/synthetic/${key}/judge.json
      - data/synthetic/${key}/generator-replies.json
      - data/synthetic/${key}/judge-replies.json
    params:
      - resolved.json: [judge.threshold]
    outs:
      - data/synthetic/${key}/kept.csv
      - metrics/synthetic/${key}.json: {cache: false}

  augment:
    foreach: ${study.subtasks}
    do:
      cmd: python src/stage.py synthetic.mix augmented-${key} ${study.language} ${key} 1
      deps:
        - fingerprints/synthetic.mix
        - data/split/${study.language}/train.csv
        - data/synthetic/${key}/kept.csv
      outs:
        - data/training/augmented-${key}.csv

  study: &study
    matrix: &papers_methods
      method: [plain, masked, augmented]
      subtask: ${study.subtasks}
    cmd: >-
      python src/stage.py training.train study ${key} study ${study.language} ${item.subtask}
      data/training/${key}.csv
    deps:
      - fingerprints/training.train
      - data/needs.checked
      - data/training/${key}.csv
      - data/split/${study.language}/validation.csv
    params:
      - resolved.json: [training.seed, training.study]
    outs:
      - models/study/${key}

  predict_study: &predict_study
    matrix: *papers_methods
    cmd: python src/stage.py training.predict study ${key} ${study.language}
    deps:
      - fingerprints/training.predict
      - data/split/${study.language}
      - data/outside/${study.language}/test_texts.csv
      - models/study/${key}
    outs:
      - data/predictions/${study.language}/study/${key}.csv

  evaluate_study: &evaluate_study
    matrix: *papers_methods
    cmd: python src/stage.py evaluation.classifier study ${key} ${study.language}
    deps:
      - fingerprints/evaluation.classifier
      - data/gold/${study.language}.csv
      - data/gold/outside/${study.language}.csv
      - data/split/${study.language}
      - data/predictions/${study.language}/study/${key}.csv
      - models/study/${key}
    outs:
      - metrics/models/${key}.json: {cache: false}
      - metrics/curves/${key}.csv: {cache: false}
    metrics:
      - metrics/test/${key}.json: {cache: false}

  # A researcher's own methods. DVC cannot join two lists, so they have stages of their own.

  method:
    matrix: &own_methods
      method: ${study.methods}
      subtask: ${study.subtasks}
    cmd: python src/stage.py synthetic.method ${item.method} ${item.subtask} ${study.language}
    deps:
      - fingerprints/synthetic.method
      - fingerprints/methods.${item.method}
      - data/split/${study.language}/train.csv
      - data/lexicon.csv
    params:
      - resolved.json: ["study.methods.${item.method}", generator, language_names, llm]
    outs:
      - data/training/${key}.csv
      - data/synthetic/${key}/generator-replies.json

  train_method: {<<: *study, matrix: *own_methods}
  predict_method: {<<: *predict_study, matrix: *own_methods}
  evaluate_method: {<<: *evaluate_study, matrix: *own_methods}

  thresholds:
    cmd: python src/stage.py evaluation.thresholds
    deps:
      - fingerprints/evaluation.thresholds
      - data/split/${study.language}/validation.csv
      - data/predictions/${study.language}
    params:
      - resolved.json: [study]
    outs:
      - metrics/thresholds.json: {cache: false}

  # Augment-Judge-Train

  synthesize:
    foreach: ${ajt.languages}
    do:
      cmd: python src/stage.py synthetic.synthesize ${item}
      deps:
        - fingerprints/synthetic.synthesize
        - data/needs.checked
        - data/split/${item}/train.csv
        - data/sources
      params:
        - resolved.json: ["synthesize.${item}", generator, language_names, llm]
      outs:
        - data/synthetic/${item}/generated.csv
        - data/synthetic/${item}/generator-replies.json

  judge_ajt:
    foreach: ${ajt.languages}
    do:
      cmd: python src/stage.py synthetic.judge ${item} ${item} ${item}
      deps:
        - fingerprints/synthetic.judge
        - data/split/${item}/train.csv
        - data/synthetic/${item}/generated.csv
      params:
        - resolved.json: [language_names, llm, judge.audit, "judge.${item}"]
      outs:
        - data/synthetic/${item}/judged.csv
        - data/synthetic/${item}/judge.json
        - data/synthetic/${item}/judge-replies.json

  select_ajt:
    <<: *select
    matrix:
      set: ${ajt.languages}

  mix:
    foreach: ${members}
    do:
      cmd: python src/stage.py synthetic.mix ${key} ${item.language} ${item.language} ${item.share}
      deps:
        - fingerprints/synthetic.mix
        - data/split/${item.language}/train.csv
        - data/synthetic/${item.language}/kept.csv
      outs:
        - data/training/${key}.csv

  member:
    foreach: ${members}
    do:
      cmd: >-
        python src/stage.py training.train members ${key} ${item.recipe} ${item.language} subtask1
        data/training/${key}.csv
      deps:
        - fingerprints/training.train
        - data/training/${key}.csv
        - data/split/${item.language}/validation.csv
        - data/split/${item.language}/internal_test.csv
      params:
        - resolved.json: [training.seed, "training.${item.recipe}"]
      outs:
        - models/members/${key}

  predict_member:
    foreach: ${members}
    do:
      cmd: python src/stage.py training.predict members ${key} ${item.language}
      deps:
        - fingerprints/training.predict
        - data/split/${item.language}
        - data/outside/${item.language}/test_texts.csv
        - models/members/${key}
      outs:
        - data/predictions/${item.language}/members/${key}.csv

  evaluate_member:
    foreach: ${members}
    do:
      cmd: python src/stage.py evaluation.classifier members ${key} ${item.language}
      deps:
        - fingerprints/evaluation.classifier
        - data/gold/${item.language}.csv
        - data/gold/outside/${item.language}.csv
        - data/split/${item.language}
        - data/predictions/${item.language}/members/${key}.csv
        - models/members/${key}
      outs:
        - metrics/models/${key}.json: {cache: false}
        - metrics/curves/${key}.csv: {cache: false}
      metrics:
        - metrics/test/${key}.json: {cache: false}

  vote:
    foreach: ${ajt.languages}
    do:
      cmd: python src/stage.py evaluation.vote ${item}
      deps:
        - fingerprints/evaluation.vote
        - data/split/${item}
        - data/predictions/${item}/members
      params:
        - resolved.json: [members, "ensemble.${item}"]
      outs:
        - data/predictions/${item}/ajt.csv
        - metrics/weights/${item}.json: {cache: false}

  evaluate_ensemble:
    foreach: ${ajt.languages}
    do:
      cmd: python src/stage.py evaluation.ensemble ${item}
      deps:
        - fingerprints/evaluation.ensemble
        - data/gold/${item}.csv
        - data/gold/outside/${item}.csv
        - data/split/${item}
        - data/predictions/${item}/ajt.csv
      metrics:
        - metrics/test/ajt-${item}.json: {cache: false}

  # All systems together

  evaluate:
    cmd: python src/stage.py evaluation.everything
    deps:
      - fingerprints/evaluation.everything
      - data/gold
      - data/split
      - data/predictions
      - metrics/detectors
      - metrics/models
      - metrics/test
    params:
      - resolved.json: [profile, languages, study, ajt.languages, corpus]
    outs:
      - metrics/details.json: {cache: false}
    metrics:
      - metrics/scores.json: {cache: false}

  report:
    cmd: python src/stage.py reporting.report
    deps:
      - fingerprints/reporting.report
      - data/gold
      - data/split
      - data/predictions
      - data/synthetic
      - metrics/detectors
      - metrics/models
      - metrics/synthetic
    params:
      - resolved.json: [profile, languages, study, ajt.languages, corpus, lexicon]
    outs:
      - reports/report.html: {cache: false}
      - reports/report.md: {cache: false}
      - reports/report.tex: {cache: false}

  track:
    cmd: python src/stage.py reporting.track
    deps:
      - fingerprints/reporting.track
      - data/detector
      - metrics/curves
      - metrics/details.json
      - metrics/detectors
      - metrics/models
      - metrics/scores.json
      - models/detector
      - reports/report.html
      - resolved.json

plots:
  - subtask1:
      title: "Subtask 1: validation loss by training data"
      x: epoch
      y:
        metrics/curves/plain-subtask1.csv: validation_loss
        metrics/curves/masked-subtask1.csv: validation_loss
        metrics/curves/augmented-subtask1.csv: validation_loss
  - subtask2:
      title: "Subtask 2: validation loss by training data"
      x: epoch
      y:
        metrics/curves/plain-subtask2.csv: validation_loss
        metrics/curves/masked-subtask2.csv: validation_loss
        metrics/curves/augmented-subtask2.csv: validation_loss
  - subtask3:
      title: "Subtask 3: validation loss by training data"
      x: epoch
      y:
        metrics/curves/plain-subtask3.csv: validation_loss
        metrics/curves/masked-subtask3.csv: validation_loss
        metrics/curves/augmented-subtask3.csv: validation_loss
  - english_members:
      title: "English members: validation loss"
      x: epoch
      y:
        metrics/curves/eng_lora_500.csv: validation_loss
        metrics/curves/eng_lora_850.csv: validation_loss
        metrics/curves/eng_lora_full.csv: validation_loss
        metrics/curves/eng_encoder_300.csv: validation_loss
        metrics/curves/eng_encoder_full.csv: validation_loss
  - hausa_members:
      title: "Hausa members: validation loss"
      x: epoch
      y:
        metrics/curves/hau_df1.csv: validation_loss
        metrics/curves/hau_df2.csv: validation_loss
        metrics/curves/hau_df3.csv: validation_loss
        metrics/curves/hau_original.csv: validation_loss
  # DVC overlays only files that are named here. This gives every model a chart of its own.
  - metrics/curves:
      x: epoch
      y: [train_loss, validation_loss]
