"""seqeval's report on a file that ends in gold and predicted tags: `BOTH`."""

import sys

from seqeval.metrics import classification_report

from benchmarks import columns

if __name__ == "__main__":
    gold, predicted = zip(*columns.read(sys.argv[1], -2, -1), strict=True)
    print(classification_report(list(gold), list(predicted), digits=4))
