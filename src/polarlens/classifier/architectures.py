"""The encoders that share BERT's layers, which have faster paths of their own."""

BERT_LIKE = {"bert", "mpnet", "roberta", "xlm-roberta"}
