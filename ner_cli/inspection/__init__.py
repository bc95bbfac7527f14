"""What `ner inspect` finds in a corpus or a model, as JSON values and as tables."""
