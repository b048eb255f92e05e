"""A classifier on disk: safetensors weights or adapters, its tokenizer, and classifier.json."""

import shutil
from pathlib import Path

from transformers import AutoTokenizer

from polarlens import pretrained
from polarlens.classifier.backbone import load_backbone
from polarlens.classifier.manifest import FORMAT_VERSION, read_classifier
from polarlens.classifier.model import Classifier
from polarlens.files import write_json


def save_classifier(classifier: Classifier, folder: Path) -> None:
    (folder / "classifier.json").unlink(missing_ok=True)
    model, tokenizer = classifier.model, classifier.tokenizer
    adapter = getattr(model, "active_peft_config", None)
    # peft would ask the hub whether the vocabulary has grown.
    model.save_pretrained(folder, **({"save_embedding_layers": False} if adapter else {}))
    tokenizer.save_pretrained(folder)
    if type(tokenizer).__name__ == "BertweetTokenizer":
        # transformers writes its merges without their counts, and then cannot read them back.
        shutil.copyfile(tokenizer.merges_file, folder / "bpe.codes")
    record = {
        "format_version": FORMAT_VERSION,
        "labels": classifier.labels,
        "max_length": classifier.max_length,
        "adapts": adapter.base_model_name_or_path if adapter else None,
    }
    write_json(record, folder / "classifier.json")


def load_classifier(folder: Path) -> Classifier:
    record = read_classifier(folder)
    labels, adapts = record["labels"], record["adapts"]
    tokenizer = pretrained.load(AutoTokenizer, str(folder))
    model = load_backbone(adapts or str(folder), labels, tokenizer.pad_token_id, bool(adapts))
    if adapts:
        from peft import PeftModel  # slow to import, and only adapters need it

        model = PeftModel.from_pretrained(model, folder, autocast_adapter_dtype=False)
    return Classifier(model, tokenizer, labels, record["max_length"])
