# The default: a CRF with rich local and document features.
model: crf
features:
  - bias
  - word@-1..1
  - lower@-3..3
  - shape@-2..2
  - prefix1..4
  - suffix1..4
  - lower.prefix5..6
  - lower.prefix3
  - lower.suffix5..6
  - fold
  - pattern
  - lower.prefix4.suffix3
  - lower.prefix5.suffix3
  - lower.suffix4.prefix3
  - lower.suffix5.prefix3
  - prefix2.suffix1
  - suffix2.prefix1
  - suffix3@-1
  - suffix3@1
  - suffix1@-1
  - suffix1@1
  - prefix1@-1
  - prefix1@1
  - script@-1..1
  - length@-1..1
  - length + shape
  - length + prefix1
  - length + suffix1
  - script@-1 + script + script@1
  - lower@-2..1 + lower@-1..2
  - lower@-1 + lower@1
  - shape@-1..0 + shape@0..1
  - shape@-1 + shape + shape@1
  - any(lower@-5..-1)
  - any(lower@1..5)
  - run_first.lower
  - run_last.lower
  - run_before.lower
  - run_after.lower
  - run_place
  - sentence_case + shape
  - mentions(run_first.lower)
  - mentions(run_last.lower)
  - mentions(run_before.lower)
  - mentions(run_after.lower)
  - mentions(lower@-2..-1)
  - mentions(lower@1..2)
  - mentions(shape@-1 + shape + shape@1)
params:
  members: 2
  novelty: 0.5
  rate: 0.12
  dropout: 0.3
  recall: 2
  margin: 4
